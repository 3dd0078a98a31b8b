// Package gates runs gate models: small descriptions of which queries and
// actions a real sample shows under which operators. They let a strategy be
// measured without malware. docs/search.md describes their format.
package gates

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// A Model is one sample.
type Model struct {
	Steps []Step `json:"steps"`
}

// A Step is a query or an action, which shows when all its needs hold.
type Step struct {
	Kind string `json:"kind"`
	// Site is the API's name and the call's address: CreateFileA@402c2e.
	Site string `json:"site"`
	// Ops are the operators that a query takes, besides Normal.
	Ops []policy.Op `json:"ops"`
	// Needs has, for some query sites, the operators that let the step show.
	Needs map[string][]policy.Op `json:"needs"`
}

// The kinds of step.
const (
	Query  = "query"
	Action = "action"
)

// Normal is the operator of a site that has no rule.
const Normal policy.Op = "normal"

// The published models take 5 KB and 60 steps each.
const (
	maxFile = 64 << 20
	maxLine = 4 << 20
)

// Load reads a file with one model on each line.
func Load(path string) ([]*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxFile + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	var models []*Model
	number := 1
	for ; lines.Scan() && limited.N > 0; number++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			model, err := parse(line)
			// At an error, the scanner hands out what it has of the line.
			if err != nil && lines.Err() == nil {
				return nil, fmt.Errorf("%s:%d: %w", path, number, err)
			}
			models = append(models, model)
		}
	}
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, maxFile>>20)
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than the limit of %d MB", path, number, maxLine>>20)
	case lines.Err() != nil:
		return nil, lines.Err()
	case len(models) == 0:
		return nil, fmt.Errorf("%s holds no model", path)
	}
	return models, nil
}

func parse(line []byte) (*Model, error) {
	var m Model
	if err := json.Unmarshal(line, &m); err != nil {
		return nil, fmt.Errorf("not a model, which is a JSON object on one line: %w", err)
	}
	if len(m.Steps) == 0 {
		return nil, errors.New(`the model has no "steps"`)
	}
	for i, step := range m.Steps {
		switch {
		case step.Kind != Query && step.Kind != Action:
			return nil, fmt.Errorf("step %d: unknown kind %.40q (choose from query, action)", i+1, step.Kind)
		case step.Site == "":
			return nil, fmt.Errorf(`step %d has no "site"`, i+1)
		}
	}
	return &m, nil
}

// API returns the name of the step's API.
func (s Step) API() string {
	api, _, _ := strings.Cut(s.Site, "@")
	return api
}

// Hidden reports whether the step is an action that the empty policy does not show.
func (s Step) Hidden() bool { return s.Kind == Action && !s.shows(nil) }

func (s Step) shows(ops map[string]policy.Op) bool {
	for site, allowed := range s.Needs {
		op, ruled := ops[site]
		if !ruled {
			op = Normal
		}
		if !slices.Contains(allowed, op) {
			return false
		}
	}
	return true
}

// Hidden returns the sites of the hidden actions.
func (m *Model) Hidden() map[policy.Site]bool {
	hidden, ordinary := map[policy.Site]bool{}, m.Actions(policy.Policy{})
	for _, step := range m.Steps {
		if step.Kind == Action && !ordinary[policy.Site(step.Site)] {
			hidden[policy.Site(step.Site)] = true
		}
	}
	return hidden
}

// Actions returns the sites of the actions that the policy shows, without noise.
func (m *Model) Actions(p policy.Policy) map[policy.Site]bool {
	ops, shown := operators(p), map[policy.Site]bool{}
	for _, step := range m.Steps {
		if step.Kind == Action && step.shows(ops) {
			shown[policy.Site(step.Site)] = true
		}
	}
	return shown
}

func operators(p policy.Policy) map[string]policy.Op {
	ops := make(map[string]policy.Op, len(p.Rules))
	for _, rule := range p.Rules {
		ops[rule.Subject] = rule.Op
	}
	return ops
}
