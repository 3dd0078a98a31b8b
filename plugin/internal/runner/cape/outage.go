package cape

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cape-multipath/multipath/capeclient"
)

const (
	// maxOutage covers an upgrade of CAPE or a reboot of its host.
	maxOutage = time.Hour
	// maxDriverFault is for the one server error that is known not to pass.
	maxDriverFault = 30 * time.Second
	// The longest pause between tries, in poll intervals.
	maxBackOff = 30
)

// patiently repeats a request for as long as CAPE is away. If CAPE has never
// answered, a wrong address is likelier than an outage, and it does not wait.
func (r *Runner) patiently(ctx context.Context, request func() error) error {
	start := time.Now()
	for pause := 1; ; pause = min(2*pause, maxBackOff) {
		err := request()
		if err == nil {
			r.contacted.Store(true)
		}
		if !errors.Is(err, capeclient.ErrUnavailable) || !r.contacted.Load() {
			return err
		}
		limit := maxOutage
		if strings.Contains(err.Error(), "psycopg") {
			limit = maxDriverFault
		}
		if time.Since(start) > limit {
			return fmt.Errorf("gave up after %v: %w", limit, err)
		}
		if pause == 1 {
			r.options.Log.Warnf("waiting up to %v for CAPE: %v", limit, err)
		}
		if err := sleep(ctx, time.Duration(pause)*r.options.PollInterval); err != nil {
			return err
		}
	}
}
