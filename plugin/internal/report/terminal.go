package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/cape-multipath/multipath/feedback"
)

// A terminal collects lines in which a sample's text can do no harm.
type terminal struct{ text strings.Builder }

func (t *terminal) line(format string, args ...any) {
	t.text.WriteString(feedback.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (t *terminal) gap() { t.text.WriteString("\n") }

// heading starts a section, unless it would be empty.
func (t *terminal) heading(title string, entries int) {
	if entries > 0 {
		t.gap()
		t.line("%s:", title)
	}
}

func (t *terminal) list(title string, entries []string) {
	t.heading(title, len(entries))
	for _, entry := range entries {
		t.line("  - %s", entry)
	}
}

func (t *terminal) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, t.text.String())
	return err
}

// count says "1 run", "2 runs", "2 processes" or "2 queries".
func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
