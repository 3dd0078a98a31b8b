package wiring

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
	"github.com/cape-multipath/multipath/plugin/internal/runner/linux"
	"github.com/cape-multipath/multipath/plugin/internal/runner/wine"
)

// Runner returns a runner for the subject's sample.
func (w *Wiring) Runner(ctx context.Context, subject Subject) (runner.Runner, error) {
	if w.kind == CAPE {
		return w.capeRunner(subject)
	}
	if linux.Takes(subject.Sample) {
		return linux.New(subject.Sample, linux.Options{})
	}
	return wine.New(ctx, subject.Sample, wine.Options{Export: subject.Export, Log: w.log})
}

func (w *Wiring) capeRunner(subject Subject) (runner.Runner, error) {
	trials := w.config.Trials
	if strings.ContainsAny(subject.Export, ",=") {
		return nil, fmt.Errorf("CAPE cannot be given the export %q", subject.Export)
	}
	if subject.Export != "" {
		trials.Options = strings.TrimPrefix(trials.Options+",function="+subject.Export, ",")
	}
	var bound time.Duration
	if !subject.Patient {
		bound = w.config.Campaign.Budget.Time
	}
	return cape.New(w.Client, subject.Sample, cape.Options{
		Time:         bound,
		Campaign:     subject.Campaign,
		Parent:       subject.Parent,
		Route:        trials.Route,
		Priority:     trials.Priority,
		Extra:        trials.Options,
		Pool:         trials.Pool,
		CleanUp:      trials.CleanUp,
		PollInterval: w.config.CAPE.PollInterval,
		Patient:      subject.Patient,
		Log:          w.log,
	})
}
