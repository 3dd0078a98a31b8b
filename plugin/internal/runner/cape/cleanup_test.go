package cape_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
)

func TestCleanUp(t *testing.T) {
	for _, test := range []struct {
		config        capedouble.Config
		cleanUp       bool
		before, after int
		complaints    int
	}{
		{cleanUp: false, before: 6, after: 6},
		{cleanUp: true, before: 4, after: 2},
		{cleanUp: true, config: capedouble.Config{SQLite: true}, before: 4, after: 2},
		{cleanUp: true, config: capedouble.Config{Disabled: capedouble.OffByDefault}, before: 6, after: 6, complaints: 1},
	} {
		with(t, test.config, func(f *fixture) {
			r := f.runner(cape.Options{CleanUp: test.cleanUp})
			for number := 1; number <= 6; number++ {
				next := trial(number)
				next.Full = number == 1 || number == 4
				f.run(r, next)
			}
			// The last two are not yet sure to be in the journal.
			assert.Len(f, f.Tasks(), test.before)
			r.Close()
			assert.Len(f, f.Tasks(), test.after)
			assert.Equal(f, test.complaints, strings.Count(f.logged(), "[taskdelete]"))
			if test.after == 2 {
				assert.NotContains(f, f.Tasks()[0].Options+f.Tasks()[1].Options, "minproc")
			}
		})
	}
}
