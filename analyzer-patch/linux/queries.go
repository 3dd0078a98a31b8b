package supervisor

import (
	"strconv"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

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
