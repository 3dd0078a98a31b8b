package report

import (
	"html/template"
	"io"

	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

// Links says where a page's links lead.
type Links struct {
	// CAPE is the address of CAPE's web pages: "/" inside CAPE itself, and empty
	// for no links to it.
	CAPE string
}

var page = template.Must(template.New("").Parse(`<h1>{{.Verdict}}</h1><p>{{.Reason}}</p>{{range .Findings}}<p>{{.Summary}}</p>{{end}}`))

// Page writes the result as one file that needs no network.
func Page(w io.Writer, result *campaign.Result, _ Links) error { return page.Execute(w, result) }

// Fragment writes the result for a tab of CAPE's report page.
func Fragment(w io.Writer, result *campaign.Result, _ Links) error { return page.Execute(w, result) }
