package cape

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/executable"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// A platform is what differs between Windows and Linux guests.
type platform struct {
	name string
	// analysisPackage, if set, takes the place of the parent's.
	analysisPackage string
	// Every trial has options, and those that are not Full have lean too.
	options, lean []string
	plan          func(runner.Sample, runner.Trial) (*plan, error)
}

// A plan is what a guest needs to enforce a trial, and how to read what it sends back.
type plan struct {
	file   []byte
	ack    feedback.Acknowledgement
	launch launch
	read   func(files [][]byte, log *feedback.Log) (*feedback.Trace, error)
}

type launch struct {
	Name      string `json:"name,omitempty"`
	Folder    string `json:"folder,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

var windows = &platform{
	name:    "windows",
	options: []string{"dll=multipath32.dll", "dll_64=multipath64.dll"},
	// CAPE's other savings change what happens in the guest, so a trial would
	// differ from the baseline by more than its policy.
	lean: []string{"minproc=1"},
	plan: func(_ runner.Sample, trial runner.Trial) (*plan, error) {
		// TODO: use guest.NewPlan once it exists. Only the double can read this file.
		file, err := json.Marshal(trial)
		ack := feedback.Acknowledgement{Trial: fmt.Sprintf("%x", sha256.Sum256(file))}
		return &plan{file: file, ack: ack, read: func(files [][]byte, log *feedback.Log) (*feedback.Trace, error) {
			return feedback.ReadTraces(files, ack, log)
		}}, err
	},
}

// platformOf refuses only what is plainly no program: CAPE has packages for
// documents and much else, and the parent has shown what it can run.
func platformOf(sample runner.Sample, parent *capeclient.Task) (*platform, error) {
	_, err := executable.Identify(sample)
	switch {
	case bytes.HasPrefix(sample.Data, []byte(elf.ELFMAG)):
		return windows, err
	case len(sample.Data) == 0:
		return nil, err
	case parent == nil && (bytes.HasPrefix(sample.Data, []byte("MZ")) ||
		slices.Contains([]string{".exe", ".dll", ".txt", ".md"}, strings.ToLower(path.Ext(sample.Name)))):
		return windows, err
	}
	return windows, nil
}
