package supervisor

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/chameleon"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// The catalog's families that the supervisor answers.
const (
	familyFile         = "file"
	familyContents     = "contents"
	familyFolder       = "folder"
	familyComputer     = "computer"
	familyUser         = "user"
	familyVariable     = "variable"
	familyProcesses    = "processes"
	familyDelay        = "delay"
	familyDate         = "date"
	familyUptime       = "uptime"
	familyCPUs         = "cpus"
	familyMemory       = "memory"
	familyKernel       = "kernel"
	familyArchitecture = "architecture"
	familyUserID       = "user-id"
	familyTracer       = "tracer"
)

// A rule knows its index in the policy.
type rule struct {
	policy.Rule
	index int
	// protect is a random rule's list, with each path also as the kernel names it.
	protect []string
}

// rules holds each family's rules, with the narrower ones first.
type rules map[string][]*rule

func newRules(p policy.Policy) rules {
	byFamily := rules{}
	for i, r := range p.Rules {
		byFamily[r.Family] = append(byFamily[r.Family], &rule{r, i, protectList(r.Random)})
	}
	breadth := func(r *rule) (n int) {
		for i, broad := range []bool{r.Subject == "", r.Site == "", r.Random != nil} {
			if broad {
				n += 1 << i
			}
		}
		return n
	}
	for _, family := range byFamily {
		slices.SortStableFunc(family, func(a, b *rule) int { return breadth(a) - breadth(b) })
	}
	return byFamily
}

func protectList(random *policy.Random) (paths []string) {
	if random == nil {
		return nil
	}
	for _, path := range random.Protect {
		target, _ := filepath.EvalSymlinks(path)
		paths = append(paths, path, canonical(path), target)
	}
	return paths
}

// everywhere returns the family's rule that is not narrowed to a site, or nil.
func (rs rules) everywhere(family string) *rule {
	for _, r := range rs[family] {
		if r.Site == "" {
			return r
		}
	}
	return nil
}

func (rs rules) threads() map[int]*chameleon.Thread {
	threads := map[int]*chameleon.Thread{}
	for _, r := range rs[catalog.Calls] {
		if r.Random != nil {
			threads[r.index] = chameleon.New(chameleon.SettingsOf(r.Random))
		}
	}
	return threads
}

func (r *rule) number() uint64 {
	n, _ := r.Value.Uint() // the policy is valid
	return n
}

// answer is what the rule makes the sample hear.
func (r *rule) answer() *policy.Answer {
	return &policy.Answer{Found: r.Op != policy.Fail, Value: r.Value, Type: r.Type}
}

// matches looks for the call's site only where the rule names one.
func (c *call) matches(r *rule, subject string) bool {
	return (r.Subject == "" || policy.Fold(r.Subject) == policy.Fold(subject)) && (r.Site == "" || r.Site == c.place().Site)
}

func (c *call) rule(family string) *rule {
	for _, r := range c.rules[family] {
		if c.matches(r, "") {
			return r
		}
	}
	return nil
}

// A question is a query on its way into the trace.
type question struct {
	family, subject string
	real            policy.Answer
	// items lists the real items of a list. It is called once for a site.
	items    func() []string
	rule     *rule
	forced   *policy.Answer
	indirect bool
}

func (c *call) note(q question) {
	if c.trial.PerturbOnly {
		return
	}
	c.applied(q.rule)
	place := c.place()
	if !c.trace.first(place.Site, q.family, q.subject) {
		return
	}
	about := feedback.Record{Site: place.Site, Family: q.family, Subject: q.subject}
	record := about
	record.Kind, record.API, record.Real = feedback.RecordQuery, c.spec.name, q.real
	record.Indirect = q.indirect || c.ownPurpose()
	if q.rule != nil {
		record.Rule, record.Forced = &q.rule.index, q.forced
	}
	c.trace.write(record)
	if q.items != nil {
		items := q.items()
		for _, item := range items[:min(len(items), maxItems)] {
			record = about
			record.Kind, record.Text = feedback.RecordItem, item
			c.trace.write(record)
		}
	}
	for _, hint := range c.hints(q) {
		record = about
		record.Kind, record.Hint = feedback.RecordHint, hint
		c.trace.write(record)
	}
}

// ownPurpose reports whether libc makes the call with none of the sample's code behind it.
func (c *call) ownPurpose() bool {
	return c.place().Resume == 0 && !c.space().Installed() && c.task.origin.Site == ""
}

// ask records a query about a fact, and returns the rule that answers it, or nil.
func (c *call) ask(family string, truth policy.Answer) *rule {
	q := question{family: family, real: truth, rule: c.rule(family)}
	if q.rule != nil {
		q.forced = q.rule.answer()
	}
	c.note(q)
	return q.rule
}

// askText returns the text that the sample is to hear, and whether a rule chose it.
func (c *call) askText(family, truth string) (string, bool) {
	if r := c.ask(family, policy.Answer{Found: true, Value: policy.Value(truth)}); r != nil {
		return string(r.Value), true
	}
	return truth, false
}

func (c *call) askNumber(family string, truth uint64) (uint64, bool) {
	if r := c.ask(family, number(truth)); r != nil {
		return r.number(), true
	}
	return truth, false
}

func number(n uint64) policy.Answer {
	return policy.Answer{Found: true, Value: policy.Value(strconv.FormatUint(n, 10)), Type: policy.Number}
}

func (s *supervisor) applied(r *rule) {
	if r != nil && s.trace.first("", "applied", strconv.Itoa(r.index)) {
		s.trace.write(feedback.Record{Kind: feedback.RecordApplied, Rule: &r.index})
	}
}

func (s *supervisor) warn(text string) {
	if s.trace.first("", "warning", text) {
		s.trace.write(feedback.Record{Kind: feedback.RecordWarning, Text: text})
	}
}
