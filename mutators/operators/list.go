package operators

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/mutators/policy"
)

const (
	// maxHidden bounds the items that are each hidden on no evidence.
	maxHidden = 16
	// maxEdited bounds the items of one edit.
	maxEdited = 512
)

// A listDraft gathers edits of one list.
type listDraft struct {
	*draft
	// items are the real ones, sorted, since their order varies between runs.
	items []string
	// filter is the query's pattern, or nil if it lets every item through.
	filter *regexp.Regexp
}

var (
	// The NT calls spell *, ? and . in a pattern as <, > and ".
	dosWildcards = strings.NewReplacer("<", "*", ">", "?", `"`, ".")
	wildcards    = strings.NewReplacer(`\*`, ".*", `\?`, ".")
)

func (d *draft) edits() {
	l := listDraft{draft: d, items: slices.Compact(slices.Sorted(slices.Values(d.Real.Items)))}
	l.items = slices.DeleteFunc(l.items, func(item string) bool { return strings.Trim(item, ".") == "" })
	if l.Pattern = dosWildcards.Replace(l.Pattern); strings.Trim(l.Pattern, "*.") != "" {
		l.filter, _ = regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(l.Pattern)) + "$")
	}
	l.followHints()
	l.addAndHide()
	l.restructure()
}

func (l listDraft) edit(remove, add []string, weight float64) {
	l.add(policy.Rule{Op: policy.Edit, Remove: remove[:min(len(remove), maxEdited)], Add: add}, weight)
}

func (l listDraft) addOne(item string, weight float64) {
	if item = l.conform(item); len(l.named(item)) == 0 {
		l.edit(nil, []string{item}, weight)
	}
}

func (l listDraft) named(name string) []string {
	return l.where(func(item string) bool { return strings.EqualFold(item, name) })
}

func (l listDraft) where(keep func(item string) bool) []string {
	var kept []string
	for _, item := range l.items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// conform returns the item, or one like it that the sample's filter lets through.
func (l listDraft) conform(item string) string {
	if l.filter == nil || l.filter.MatchString(item) {
		return item
	}
	pattern := l.Pattern
	if open, ok := strings.CutSuffix(pattern, ".*"); ok {
		pattern = open + ".txt"
	}
	return fill(pattern, stem(item))
}

func fill(pattern, word string) string {
	return strings.NewReplacer("*", "", "?", "1").Replace(strings.Replace(pattern, "*", word, 1))
}

func (l listDraft) followHints() {
	var recognised []string
	hints := l.textHints()
	// Names that are compared alongside one that is there are mostly a blacklist.
	blacklist := slices.ContainsFunc(hints, func(hint textHint) bool { return hint.against != "" && len(l.named(hint.text)) > 0 })
	for _, hint := range hints {
		found := l.where(func(item string) bool { return containsFold(item, hint.text) })
		if exact := l.named(hint.text); len(exact) > 0 {
			found = exact
		}
		if len(found) > 0 {
			l.edit(found, nil, hint.weight)
			l.edit(found[:1], []string{l.renamed(found[0])}, hint.weight*possible)
			recognised = append(recognised, found...)
		}
		if len(found) > 0 || blacklist {
			hint.weight *= common
		}
		item := l.itemFor(hint.text)
		if !containsFold(l.conform(item), stem(item)) || item == "" {
			continue
		}
		l.addOne(item, hint.weight)
		if item != hint.text && !strings.ContainsAny(hint.text, `*?\/`) {
			l.addOne(hint.text, hint.weight*common)
		}
		// The sample may look at that place in the list alone.
		if compared := l.named(hint.against); len(compared) > 0 && len(found) == 0 {
			l.edit(compared, []string{l.conform(item)}, hint.weight*possible)
		}
	}
	// A sample that stops at any of several tools shows nothing until all are gone.
	if slices.Sort(recognised); len(recognised) > 1 {
		l.edit(slices.Compact(recognised), nil, likely)
	}
}

// itemFor returns a whole item in which the sample would find the hint.
func (l listDraft) itemFor(hint string) string {
	if strings.ContainsAny(hint, "*?") {
		hint = fill(hint, "report")
	}
	if len(l.where(func(item string) bool { return strings.ContainsAny(item, `\/`) })) == 0 {
		hint = baseName(hint)
	}
	switch {
	case hint == "":
		return ""
	case hint == extension(hint):
		return "report" + hint
	case extension(hint) == "":
		return hint + l.soleExtension()
	}
	return hint
}

func (l listDraft) renamed(item string) string {
	return l.conform(strings.Map(rotate, stem(item)) + extension(item))
}

func (l listDraft) addAndHide() {
	model := "item"
	known := l.knownValues()
	if len(known) > 0 {
		model = known[0].text
	}
	hideAll := blind
	switch {
	case l.filter != nil && len(l.items) == 0:
		// To list by a pattern is mostly to ask whether anything matches it.
		l.addOne(model, wanted)
	case l.filter != nil:
		hideAll = likely
	case l.family.Subject != "":
		hideAll = possible
	}
	l.edit(l.items, nil, hideAll)
	for _, v := range append(known, l.literalValues()...) {
		// The stock and the dictionary name what samples look for.
		l.edit(l.named(v.text), nil, min(2*v.weight, likely))
		if l.conform(v.text) != v.text {
			v.weight *= possible
		}
		l.addOne(v.text, v.weight)
	}
	// Samples that count take a few dozen files or processes for a machine in use.
	l.edit(nil, l.numbered(1, 64), common)
	l.edit(nil, l.numbered(65, 256), possible/2)
	for _, item := range l.items[:min(len(l.items), maxHidden)] {
		l.edit([]string{item}, nil, max(common/float64(len(l.items)), blind))
	}
	if len(known) == 0 {
		l.addOne(model, common)
	}
}

// numbered returns new items that the sample has no reason to fear, unlike
// those of the stock.
func (l listDraft) numbered(first, count int) []string {
	var suffix string
	if len(l.family.Stock) > 0 {
		suffix = extension(l.family.Stock[0].Value)
	}
	items := make([]string, count)
	for i := range items {
		items[i] = l.conform(fmt.Sprintf("item%03d%s", first+i, suffix))
	}
	return slices.Compact(items)
}

// restructure has the paper's edits that follow no evidence.
func (l listDraft) restructure() {
	if len(l.items) == 0 {
		return
	}
	first := l.items[0]
	l.edit([]string{first}, []string{l.renamed(first)}, blind)
	if l.family.Subject == "" { // the names within a folder or a key are unique
		l.edit([]string{first}, []string{first, first}, blind)
	}
	if name := []rune(stem(first)); len(name) > 1 {
		half, suffix := len(name)/2, extension(first)
		parts := []string{l.conform(string(name[:half]) + suffix), l.conform(string(name[half:]) + suffix)}
		l.edit([]string{first}, slices.Compact(parts), blind)
	}
	if len(l.items) > 1 {
		l.edit(l.items[:2], []string{l.conform(stem(first) + l.items[1])}, blind)
	}
}
