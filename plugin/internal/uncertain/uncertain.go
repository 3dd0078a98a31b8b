// Package uncertain runs a command in Chameleon's uncertain environment, and
// compares that run with an undisturbed one.
package uncertain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	supervisor "github.com/cape-multipath/multipath/analyzer-patch/linux"
	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/chameleon"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/confine"
	"github.com/cape-multipath/multipath/plugin/internal/executable"
	"github.com/cape-multipath/multipath/plugin/internal/runner/linux"
)

// A Job is a command to be run.
type Job struct {
	Command []string
	// Dir is the folder in which it runs, through a throwaway overlay.
	Dir   string
	Stdin []byte
	// Timeout bounds the undisturbed run, and the delays in the others.
	Timeout time.Duration
}

// Outcome is one of the paper's three.
type Outcome string

const (
	// Succeeded: the same exit status, output and files as undisturbed.
	Succeeded Outcome = "succeeded"
	// Hampered: it ran to an end, with other results.
	Hampered Outcome = "hampered"
	// Crashed: it was killed by a signal, hung, or gave up with nothing done.
	Crashed Outcome = "crashed"
)

// A Result compares a perturbed run with the control.
type Result struct {
	Outcome Outcome  `json:"outcome"`
	Reasons []string `json:"reasons"`
	// Calls counts the calls of the perturbation set, and Eligible those that
	// were not protected and had a strategy. Share is Perturbed over Eligible.
	Calls      int            `json:"calls"`
	Eligible   int            `json:"eligible"`
	Perturbed  int            `json:"perturbed"`
	Share      float64        `json:"share"`
	Strategies map[string]int `json:"strategies"`
	// Last holds the latest perturbations, oldest first.
	Last     []feedback.Perturbation `json:"last_perturbations"`
	Settings policy.Random           `json:"settings"`
	Run      Run                     `json:"run"`
	Control  Run                     `json:"control"`
	Warnings []string                `json:"warnings"`
}

// A Run is how one run of the command went.
type Run struct {
	ExitCode int     `json:"exit_code"`
	Seconds  float64 `json:"seconds"`
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
}

// A Control is what a job does undisturbed.
type Control struct {
	job Job
	run *linux.Run
	// again is a second run, made once a perturbed one has differed: what
	// differs between the two, such as a date, proves nothing.
	again *linux.Run
}

// NewControl runs the job under the supervisor, with nothing perturbed.
func NewControl(ctx context.Context, job Job) (*Control, error) {
	run, err := job.control(ctx)
	return &Control{job: job, run: run}, err
}

func (job Job) control(ctx context.Context) (*linux.Run, error) {
	run, err := job.run(ctx, policy.Random{}, 0)
	switch {
	case err != nil:
		return nil, err
	case run.OutOfMemory:
		return nil, errors.New("the command passes the confinement's limit on memory even when undisturbed")
	case run.Summary == nil:
		return nil, fmt.Errorf("the supervisor was ended during the undisturbed run: %.200q", run.Stderr)
	case run.Summary.TimedOut:
		return nil, fmt.Errorf("the command does not end within %v even when undisturbed: raise --timeout", job.Timeout)
	}
	return run, nil
}

func (job Job) run(ctx context.Context, random policy.Random, patience time.Duration) (*linux.Run, error) {
	rule := policy.Rule{Family: catalog.Calls, Op: policy.Perturb, Random: &random}
	trial := supervisor.Trial{Policy: policy.Policy{Rules: []policy.Rule{rule}}, Timeout: job.Timeout + patience, Patience: patience, PerturbOnly: true}
	spec, err := job.spec()
	if err != nil {
		return nil, err
	}
	return linux.Supervise(ctx, trial, nil, spec)
}

func (job Job) spec() (confine.Spec, error) {
	const maxOutput = 256 << 20 // It is compared, so it must be whole.
	spec := confine.Spec{Command: slices.Clone(job.Command), Dir: job.Dir, Stdin: job.Stdin, Limits: confine.Limits{Output: maxOutput}}
	for _, system := range []string{"/etc", "/opt"} {
		if _, err := os.Stat(system); err == nil {
			spec.Mounts = append(spec.Mounts, confine.Mount{Source: system})
		}
	}
	spec.Mounts = append(spec.Mounts, confine.Mount{Source: job.Dir, Access: confine.Throwaway})

	// A program from elsewhere, such as ~/bin, is copied in by itself.
	program := job.Command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(job.Dir, program)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return spec, fmt.Errorf("cannot start %s: %w", job.Command[0], errors.Unwrap(err))
	}
	if chameleon.Listed(program, []string{job.Dir, "/usr", "/bin", "/sbin", "/lib", "/etc", "/opt"}) {
		return spec, nil
	}
	copied, err := executable.Load(program)
	spec.Command[0], spec.Files = program, []confine.File{{Path: program, Data: copied.Data}}
	return spec, err
}

// slack is added to the paper's bound on a run, twice the control's time, which
// for a short program is within the noise of a busy machine.
const slack = 5 * time.Second

// Perturb runs the job in the uncertain environment.
func (c *Control) Perturb(ctx context.Context, random policy.Random) (*Result, error) {
	run, err := c.job.run(ctx, random, 2*c.run.Summary.Took+slack)
	if err != nil {
		return nil, err
	}
	summary := cmp.Or(run.Summary, &supervisor.Summary{ExitCode: 128 + int(unix.SIGKILL), Signal: unix.SIGKILL, Took: run.Took})
	run.Summary = summary
	r := &Result{
		Calls: summary.Calls, Eligible: summary.Eligible, Strategies: map[string]int{}, Settings: random,
		Last: append([]feedback.Perturbation{}, summary.Last...), Run: describe(run), Control: describe(c.run),
		Reasons: []string{}, Warnings: append([]string{}, slices.Concat(run.Trace.Blind, run.Trace.Warnings)...),
	}
	for strategy, n := range summary.Strategies {
		r.Strategies[strategy] = n
		r.Perturbed += n
	}
	r.Share = float64(r.Perturbed) / float64(max(r.Eligible, 1))
	if code := c.run.Summary.ExitCode; code != 0 {
		warning := fmt.Sprintf("the command exits with %d even when undisturbed", code)
		if said := r.Control.lastMessage(); said != "" {
			warning += ": " + said
		}
		r.Warnings = append(r.Warnings, warning)
	}

	differences := differ(c.run, run)
	if len(differences) > 0 {
		if c.again == nil {
			if c.again, err = c.job.control(ctx); err != nil {
				return nil, err
			}
		}
		r.discount(differences, differ(c.run, c.again))
	}
	r.judge(c.run, run, differences)
	return r, nil
}

func describe(run *linux.Run) Run {
	const shown = 4096
	return Run{
		ExitCode: run.Summary.ExitCode, Seconds: run.Summary.Took.Seconds(),
		Stdout: string(run.Stdout[:min(len(run.Stdout), shown)]), Stderr: string(run.Stderr[max(len(run.Stderr)-shown, 0):]),
	}
}

// The aspects of a run, besides its files, which go by their paths.
const (
	exitStatus = "the exit status"
	output     = "the output"
)

func differ(a, b *linux.Run) map[string]bool {
	differences := map[string]bool{}
	for _, files := range []map[string]string{a.Summary.Files, b.Summary.Files} {
		for path := range files {
			differences[path] = a.Summary.Files[path] != b.Summary.Files[path]
		}
	}
	differences[exitStatus] = a.Summary.ExitCode != b.Summary.ExitCode
	differences[output] = !bytes.Equal(a.Stdout, b.Stdout)
	maps.DeleteFunc(differences, func(_ string, differs bool) bool { return !differs })
	return differences
}

const maxNamed = 10

func (r *Result) discount(differences, noise map[string]bool) {
	for i, aspect := range slices.Sorted(maps.Keys(noise)) {
		if delete(differences, aspect); i < maxNamed {
			r.Warnings = append(r.Warnings, aspect+" differs between undisturbed runs too, and was not compared")
		}
	}
	if r.Perturbed == 0 { // so whatever differs is the command's own doing
		clear(differences)
	}
}

func (r *Result) judge(control, run *linux.Run, differences map[string]bool) {
	got := run.Summary
	done := len(run.Stdout) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(got.Files)), func(digest string) bool {
		return digest != supervisor.EmptyFile
	})
	r.Outcome = Crashed
	switch {
	case got.TimedOut:
		r.Reasons = append(r.Reasons, fmt.Sprintf("it was still running after %v", got.Took.Round(time.Second)))
	case got.Signal != 0 && got.Signal != control.Summary.Signal:
		r.Reasons = append(r.Reasons, "it was killed by "+unix.SignalName(got.Signal))
	case differences[exitStatus] && got.ExitCode != 0 && len(differences) > 1 && !done:
		r.Reasons = append(r.Reasons, fmt.Sprintf("it gave up with exit status %d, and nothing written", got.ExitCode))
	case len(differences) == 0:
		r.Outcome = Succeeded
	default:
		r.Outcome = Hampered
		for _, aspect := range slices.Sorted(maps.Keys(differences))[:min(len(differences), maxNamed)] {
			r.Reasons = append(r.Reasons, aspect+" differs")
		}
	}
}
