package report

import (
	"fmt"
	"io"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

// Summary writes the result in plain words, for a terminal.
func Summary(w io.Writer, result *campaign.Result) error {
	text := fmt.Sprintf("%s: %s\n", result.Verdict, feedback.Printable(result.Reason))
	for _, finding := range result.Findings {
		text += feedback.Printable(finding.Summary) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
