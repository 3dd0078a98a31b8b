package operators

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// A textHint is a hint read as text.
type textHint struct {
	guess
	against string
}

func hintWeight(hint policy.Hint, rank int) float64 {
	if hint.Static {
		return decay(likely, rank)
	}
	return decay(wanted, rank)
}

// textHints returns the hints that spell text. A compiler turns a short string
// compare into compares of numbers, so a series of those is also read as one.
func (d *draft) textHints() []textHint {
	var hints []textHint
	var series []string
	endSeries := func() {
		if joined := strings.Join(series, ""); len(joined) >= 3 {
			hints = append(hints, textHint{guess: guess{joined, decay(likely, len(hints))}})
		}
		series = nil
	}
	for _, hint := range d.Hints {
		text := string(hint.Value)
		if hint.Type != policy.Text {
			text = spelled(hintBytes(hint))
		}
		if hint.Type == policy.Number && text != "" {
			series = append(series, text)
			if len(text) >= 4 {
				hints = append(hints, textHint{guess: guess{text, possible}})
			}
			continue
		}
		endSeries()
		// Separators and quotes come from parsing the answer, not from judging it.
		if strings.ContainsFunc(text, isAlphanumeric) && (!hint.Static || !boilerplate.MatchString(text)) {
			hints = append(hints, textHint{guess{text, hintWeight(hint, len(hints))}, hint.Against})
		}
	}
	endSeries()
	return hints
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// hintBytes returns the hint as it lies in the sample's memory.
func hintBytes(hint policy.Hint) []byte {
	switch hint.Type {
	case policy.Number:
		n, ok := hint.Value.Uint()
		if !ok {
			return nil
		}
		data := binary.LittleEndian.AppendUint64(nil, n)
		if n>>32 == 0 {
			return data[:4]
		}
		return data
	case policy.Bytes:
		data, _ := hex.DecodeString(string(hint.Value))
		return data
	default:
		return []byte(hint.Value)
	}
}

// spelled returns the ASCII text that data holds, narrow or wide, if any.
func spelled(data []byte) string {
	data = bytes.TrimRight(data, "\x00")
	step := 1
	if len(data) > 1 && data[1] == 0 {
		step = 2
	}
	var text []byte
	for i, b := range data {
		switch {
		case i%step == 0 && isPrintable(b):
			text = append(text, b)
		case i%step == 0 || b != 0:
			return ""
		}
	}
	return string(text)
}

func isPrintable(b byte) bool { return b >= ' ' && b <= '~' }
