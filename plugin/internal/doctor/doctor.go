// Package doctor finds what would stop or spoil a campaign on an operator's
// CAPE, and says how to mend it. But for the self-test, it only reads.
package doctor

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/config"
	"github.com/cape-multipath/multipath/plugin/internal/install"
)

// A Level says how much a check's outcome matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // worth knowing
	Warning Level = "warning" // campaigns run, with a part missing or worse than it could be
	Problem Level = "problem" // campaigns fail
)

// A Check is the outcome of looking at one thing.
type Check struct {
	Name   string `json:"name"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Checks lists outcomes in the order in which to mend them.
type Checks []Check

func (c *Checks) add(level Level, name, detail, fix string) {
	*c = append(*c, Check{Name: name, Level: level, Detail: detail, Fix: fix})
}

// Count returns how many checks have the level.
func (c Checks) Count(level Level) int {
	n := 0
	for _, check := range c {
		if check.Level == level {
			n++
		}
	}
	return n
}

// Print writes a line for each check, with its fix below.
func (c Checks) Print(w io.Writer) {
	const margin = "         "
	for _, check := range c {
		fmt.Fprintf(w, "%-8s %s: %s\n", check.Level, check.Name, feedback.Printable(check.Detail))
		label := "Fix"
		if check.Level == Note {
			label = "Tip"
		}
		if check.Fix != "" {
			fmt.Fprintf(w, "%s%s: %s\n", margin, label, strings.ReplaceAll(check.Fix, "\n", "\n"+margin+"    "))
		}
	}
}

type examination struct {
	Checks
	config config.Config
	bundle install.Bundle
	// reached says that CAPE's API answered, which is better evidence than its files.
	reached bool
}

// Examine looks at CAPE's API, its checkout if that is on this machine, and the
// service. The bundle is what should be installed.
func Examine(ctx context.Context, cfg config.Config, bundle install.Bundle) Checks {
	e := &examination{config: cfg, bundle: bundle}
	e.checkAPI(ctx)
	e.checkTrials()
	if _, err := os.Stat(filepath.Join(cfg.CAPE.Folder, "analyzer", "windows")); err != nil {
		e.add(Warning, "checkout", "CAPE's settings, its exporters and the drop-ins were not checked: "+err.Error(),
			"run doctor on CAPE's host, and name the checkout with --cape-dir or [cape] folder")
	} else {
		e.checkDropIns()
		e.checkSettings()
	}
	e.checkPages(ctx)
	e.checkService(ctx)
	return e.Checks
}

func (e *examination) checkTrials() {
	if e.config.Trials.Priority >= 1 {
		e.add(Warning, "priority", "trials do not give way to people's tasks", "set priority = -1 under [trials] in multipath.conf")
	}
}

func (e *examination) checkDropIns() {
	const name = "drop-ins"
	folder := e.config.CAPE.Folder
	report, err := install.Install(folder, e.bundle, true)
	if err != nil {
		e.add(Problem, name, err.Error(), "")
		return
	}
	var stale, edited []string
	for _, change := range report.Changes {
		switch {
		case change.Action != install.Keep:
			stale = append(stale, change.Path)
		case !change.IsSetting():
			edited = append(edited, change.Path)
		}
	}
	reinstall := "sudo multipath install " + folder
	switch {
	case len(stale) == 0:
		e.add(OK, name, "those of multipath "+e.bundle.Version+" are in "+folder, "")
	case report.Previous == "":
		e.add(Problem, name, "they are not installed in "+folder, reinstall)
	case report.Previous != e.bundle.Version:
		e.add(Problem, name, fmt.Sprintf("they are of version %s, and this is %s", report.Previous, e.bundle.Version), reinstall)
	default:
		e.add(Problem, name, "missing or of another build: "+strings.Join(stale, ", "), reinstall)
	}
	if len(edited) > 0 {
		e.add(Warning, name, "edited, and so left out of upgrades: "+strings.Join(edited, ", "), "delete them, then "+reinstall)
	}
}
