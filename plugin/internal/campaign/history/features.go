package history

import (
	"cmp"
	"slices"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// An event is a query or an action, exactly as some run showed it.
type event struct {
	id Feature
	// One of these is set. A query is kept without its answers and hints.
	query  *policy.Query
	action *feedback.Action
	// spot is the event but for its text, which is its subject or target.
	spot, text string
	// unforged is the text that the event would have had without the policy,
	// if every run that showed it had forged a part.
	unforged string
	// truth is a query's answer in a run in which no rule changed it.
	truth policy.Value
	// name is the first event that is the same as this one but for noise.
	name Feature
	// random says that the text is different in every run.
	random bool
}

// conspicuous leaves out the housekeeping of system libraries, which keep
// settings and folders of their own. A script, though, acts only through them.
func (e *event) conspicuous() bool {
	a := e.action
	if a == nil || !a.Effect.Conspicuous() {
		return false
	}
	keepsHouse := a.LogOnly || a.Effect == catalog.KeyCreate || a.Effect == catalog.ValueSet || a.Effect == catalog.FolderCreate
	return !a.Indirect || !keepsHouse || a.Site == "script"
}

// features gives every query, action, hint and block its number.
type features struct {
	events  []*event
	byID    map[Feature]*event
	byKey   map[string]*event
	bySpot  map[string][]*event
	hints   map[string]Feature
	blocks  map[uint32]Feature
	isBlock Features
	next    Feature
	// ordinary has the events of runs in which no rule took effect.
	ordinary Features
}

func newFeatures() features {
	return features{
		byID: map[Feature]*event{}, byKey: map[string]*event{}, bySpot: map[string][]*event{},
		hints: map[string]Feature{}, blocks: map[uint32]Feature{},
	}
}

// maxPerSpot bounds the memory that a sample can take up with fresh names. The
// events past it are all one.
const maxPerSpot = 1024

func (fs *features) take() Feature {
	fs.next++
	return fs.next - 1
}

func querySpot(q policy.Query) string { return "?" + q.Family + "\x00" + string(q.Site) }

func actionSpot(a feedback.Action) string { return "!" + string(a.Effect) + "\x00" + string(a.Site) }

// find returns the event, or nil if it is new and there is room for it.
func (fs *features) find(spot, text string) *event {
	if e := fs.byKey[spot+"\x00"+text]; e != nil {
		return e
	}
	if all := fs.bySpot[spot]; len(all) >= maxPerSpot {
		return all[len(all)-1]
	}
	return nil
}

func (fs *features) add(e *event) *event {
	e.id = fs.take()
	e.name = e.id
	fs.events = append(fs.events, e)
	fs.byID[e.id], fs.byKey[e.spot+"\x00"+e.text] = e, e
	fs.bySpot[e.spot] = append(fs.bySpot[e.spot], e)
	return e
}

// record fills in the run's events and marks. The rules are those that applied.
func (fs *features) record(run *Run, trace *feedback.Trace, applied policy.Policy) {
	type sight struct {
		*event
		seq   int
		fresh bool
	}
	var sights []sight
	var present Features
	see := func(e *event, seq int) *event {
		known := fs.find(e.spot, e.text)
		if known == nil {
			known = fs.add(e)
		}
		if e.action != nil && !e.action.Indirect {
			known.action.Indirect = false
		}
		if !present.Has(known.id) {
			present.Add(known.id)
			sights = append(sights, sight{known, seq, known == e})
		}
		return known
	}
	var forged forgeries
	for _, q := range trace.Queries {
		bare := policy.Query{API: q.API, Site: q.Site, Family: q.Family, Subject: q.Subject, Indirect: q.Indirect}
		known := see(&event{query: &bare, spot: querySpot(bare), text: policy.Fold(q.Subject)}, q.Seq)
		if q.Forced == nil {
			known.truth = q.Real.Value
		} else if q.Forced.Value != q.Real.Value {
			// What was made real before the sample started has no other answer in this run.
			forged.answer(string(q.Forced.Value), string(cmp.Or(q.Real.Value, known.truth)))
		}
		for _, hint := range q.Hints {
			run.marks.Add(number(fs, fs.hints, hintKey(q.Query, hint)))
		}
	}
	forged.addRules(applied)
	for _, call := range trace.Perturbed { // to open a key counts as making it, if that fails
		forged.taken = append(forged.taken, policy.Fold(call.Target))
	}
	for _, a := range trace.Actions {
		if !forged.caused(a) {
			see(&event{action: &a, spot: actionSpot(a), text: policy.Fold(a.Target)}, a.Seq)
		}
	}
	for _, offset := range trace.Blocks {
		block := number(fs, fs.blocks, offset)
		fs.isBlock.Add(block)
		run.marks.Add(block)
	}

	slices.SortStableFunc(sights, func(a, b sight) int { return cmp.Compare(a.seq, b.seq) })
	if len(applied.Rules) == 0 {
		fs.ordinary.Merge(present)
	}
	for _, s := range sights {
		run.Events = append(run.Events, s.id)
		if s.fresh || s.unforged != "" {
			s.unforged = fs.unforge(s.event, forged, present)
		}
	}
}

func number[K comparable](fs *features, known map[K]Feature, key K) Feature {
	if _, ok := known[key]; !ok {
		known[key] = fs.take()
	}
	return known[key]
}

func hintKey(q policy.Query, hint policy.Hint) string { return q.Key() + "\x00" + string(hint.Value) }

func (fs *features) count(set Features) feedback.Counts {
	counts := feedback.Counts{Blocks: set.Common(fs.isBlock).Len()}
	for f := range set.Without(fs.isBlock).All() {
		switch e := fs.byID[f]; {
		case e == nil:
		case e.action != nil:
			counts.Actions++
		default:
			counts.Queries++
		}
	}
	return counts
}

// Counts returns the amount of coverage in a set.
func (h *History) Counts(set Features) feedback.Counts { return h.features.count(set) }

// Name returns the feature that an event of Run.Events counts as.
func (h *History) Name(event Feature) Feature { return h.features.byID[event].name }

// Random reports whether the event's subject or target is new in every run.
func (h *History) Random(event Feature) bool { return h.features.byID[event].random }

// Action returns the action that f is, or nil.
func (h *History) Action(f Feature) *feedback.Action {
	if e := h.features.byID[f]; e != nil {
		return e.action
	}
	return nil
}

// Query returns the query that f is, without its answer, or nil.
func (h *History) Query(f Feature) *policy.Query {
	if e := h.features.byID[f]; e != nil {
		return e.query
	}
	return nil
}

// EventOf returns the event of a query that a run has shown.
func (h *History) EventOf(q policy.Query) Feature {
	return h.features.find(querySpot(q), policy.Fold(q.Subject)).id
}

// HintOf returns the feature of a hint that a run has shown.
func (h *History) HintOf(q policy.Query, hint policy.Hint) Feature {
	return h.features.hints[hintKey(q, hint)]
}

// Actions returns the actions with these names, each as the first of the runs
// to show it did.
func (h *History) Actions(names Features, runs []*Run) []feedback.Action {
	actions := []feedback.Action{}
	for _, run := range runs {
		for seq, id := range run.Events {
			if e := h.features.byID[id]; e.action != nil && names.Has(e.name) {
				action := *e.action
				action.Seq = seq
				actions = append(actions, action)
			}
		}
		names = names.Without(run.Shown)
	}
	return actions
}
