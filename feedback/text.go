package feedback

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes text from a sample safe to show. Characters that move the
// cursor, reorder text or cannot be seen become escapes, such as \x1b and
// \u202e. Backslashes stay as they are, since Windows paths are full of them.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case !unicode.IsPrint(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// clip cuts text to at most limit bytes and a mark, between two characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// quoted prepares text from a guest for a message.
func quoted(text string) string { return Printable(clip(text, 300)) }

// inWords joins items as a sentence does: "a, b and c".
func inWords(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// baseName returns the last part of a Windows or Linux path.
func baseName(path string) string { return path[strings.LastIndexAny(path, `\/`)+1:] }
