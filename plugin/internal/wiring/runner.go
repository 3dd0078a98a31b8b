package wiring

import (
	"context"
	"fmt"

	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// Runner returns a runner for the subject's sample.
func (w *Wiring) Runner(_ context.Context, subject Subject) (runner.Runner, error) {
	return nil, fmt.Errorf("the %s runner cannot run %q yet", w.kind, subject.Sample.Name)
}
