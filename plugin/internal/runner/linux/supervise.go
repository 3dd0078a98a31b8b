package linux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	supervisor "github.com/cape-multipath/multipath/analyzer-patch/linux"
	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/confine"
)

// grace is how long the supervisor may take to end a run whose time is up.
const grace = 20 * time.Second

// A Run is all that a supervised command left behind.
type Run struct {
	*confine.Result
	Trace *feedback.Trace
	// Summary is nil where the supervisor itself was ended.
	Summary *supervisor.Summary
}

// Supervise runs the spec's command under the supervisor, within the confinement.
func Supervise(ctx context.Context, trial supervisor.Trial, under []string, spec confine.Spec) (*Run, error) {
	trial.Timeout = cmp.Or(trial.Timeout, time.Minute)
	plan, err := newPlan(trial)
	if err != nil {
		return nil, err
	}
	// Neither file has a name by which the sample could find, or wipe, it.
	trialFile, err := memoryFile(plan.File)
	if err != nil {
		return nil, err
	}
	defer trialFile.Close()
	traceFile, err := memoryFile(nil)
	if err != nil {
		return nil, err
	}
	defer traceFile.Close()

	command := []string{confine.Self, supervisor.Command}
	for _, word := range under {
		command = append(command, "-under", word)
	}
	spec.Command = append(append(command, "/dev/fd/3", "/dev/fd/4"), spec.Command...)
	spec.ExtraFiles, spec.Limits.Time = []*os.File{trialFile, traceFile}, trial.Timeout+grace
	result, err := confine.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	const maxTrace = 64 << 20
	data, err := io.ReadAll(io.NewSectionReader(traceFile, 0, maxTrace))
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("the supervisor did not start: %.300q", result.Stderr)
	}
	if reason := supervisor.ReadRefusal(data); reason != "" {
		return nil, errors.New(feedback.Printable(reason))
	}
	trace, err := plan.Read([][]byte{data}, nil)
	if err != nil {
		return nil, err
	}
	trace.TimedOut = trace.TimedOut || result.TimedOut
	return &Run{result, trace, supervisor.ReadSummary(data)}, nil
}

func memoryFile(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	if _, err := file.Write(data); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
