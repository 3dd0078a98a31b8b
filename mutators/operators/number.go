package operators

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// numbers offers other numbers in place of the real one.
func (d *draft) numbers() {
	for i, hint := range d.Hints {
		c, ok := hint.Value.Uint()
		if hint.Type == policy.Bytes {
			continue
		}
		if hint.Type == policy.Text && d.holdsCodes() { // which Windows spells in hexadecimal
			c, ok = ("0x" + hint.Value).Uint()
		}
		// Text that was compared as text says nothing of an absent entry's type.
		if ok && (hint.Type == policy.Number || d.Real.Found || d.family.Shape == catalog.Number) {
			d.constant(c, hintWeight(hint, i))
		}
	}
	d.meetEveryMinimum()
	d.joinHalves()
	if d.Family == catalog.Date {
		d.dates()
	}
	for _, v := range d.knownValues() {
		if n, ok := policy.Value(v.text).Uint(); ok {
			d.number(n, v.weight)
		}
	}
	actual, ok := d.Real.Value.Uint()
	if !ok {
		return
	}
	least, most := d.bounds()
	if most-least == 1 {
		d.number(least+most-actual, wanted)
	}
	if actual <= math.MaxUint64/4 {
		d.number(actual*2, possible)
		d.number(actual*4, possible)
	}
	d.number(actual/2, possible)
	d.number(least, possible/2)
	d.number(most, possible/2)
	for bit := range 4 {
		d.number(actual^1<<bit, blind)
	}
	for shift := 0; shift < bits.Len64(actual); shift += 8 {
		d.number(actual^0xff<<shift, blind)
	}
}

// meetEveryMinimum serves a sample that gathers several facts and then weighs them
// together. Each query has the constants of all, but the limits are mostly
// minimums, and then the largest of the likely answers meets its own.
func (d *draft) meetEveryMinimum() {
	if !d.measures() || d.Family == catalog.Date || len(d.constants()) <= 2 {
		return
	}
	actual, _ := d.Real.Value.Uint()
	most := actual
	for _, offer := range d.offers {
		if n, _ := offer.Rule.Value.Uint(); offer.Weight >= common {
			most = max(most, n)
		}
	}
	if most > actual {
		d.number(most, wanted)
	}
}

// constants returns the numbers in the code after the query.
func (d *draft) constants() (numbers []uint64) {
	for _, hint := range d.Hints {
		if n, ok := hint.Value.Uint(); ok && hint.Type == policy.Number {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// joinHalves serves 32-bit code, which compares a 64-bit entry in two halves, in either order.
func (d *draft) joinHalves() {
	var last uint64
	for i, hint := range d.Hints {
		n, _ := hint.Value.Uint()
		if hint.Type != policy.Number || n <= math.MaxUint16 || n > math.MaxUint32 || spelled(hintBytes(hint)) != "" {
			n = 0
		}
		if last != 0 && n != 0 && d.family.Shape == catalog.Entry {
			d.number(n<<32|last, hintWeight(hint, i))
			d.number(last<<32|n, hintWeight(hint, i))
		}
		last = n
	}
}

// bounds keeps an unbounded number within the width of the real one.
func (d *draft) bounds() (least, most uint64) {
	actual, _ := d.Real.Value.Uint()
	switch {
	case d.family.Max > 0 && d.family.Shape == catalog.Number:
		return d.family.Min, d.family.Max
	case d.family.Shape == catalog.Entry && d.Real.Found && actual <= math.MaxUint32:
		return 0, math.MaxUint32
	}
	return d.family.Min, math.MaxUint64
}

func (d *draft) inRange(n uint64) bool {
	least, most := d.bounds()
	return least <= n && n <= most
}

// number spells n as the family's stock does, so that equal numbers make equal rules.
func (d *draft) number(n uint64, weight float64) {
	if !d.inRange(n) {
		return
	}
	text, t := strconv.FormatUint(n, 10), policy.Number
	if stock := d.family.Stock; len(stock) > 0 && strings.HasPrefix(stock[0].Value, "0x") {
		text = "0x" + strconv.FormatUint(n, 16)
	}
	if d.family.Shape == catalog.Number {
		t = policy.Text
	}
	d.retarget(text, t, weight)
}

// constant offers the answers that could turn a compare with c the other way.
func (d *draft) constant(c uint64, weight float64) {
	if d.holdsCodes() {
		d.code(c, weight)
		return
	}
	d.straddle(c, 1, weight)
	if d.family.Shape != catalog.Number || c == 0 {
		return
	}
	if per := d.family.PerUnit; per > 0 && (c%per == 0 || c%per == per-1) {
		d.straddle(c/per+min(c%per, 1), 1, weight)
		weight *= common
	}
	if d.inRange(c) && d.distance(c) < 4 {
		// Within 16 times the real answer, c is probably in the family's unit.
		weight *= possible
	}
	for i, r := range d.rescalings(c) {
		d.straddle(r.count, r.unit, decay(weight*likely, 4*i))
	}
}

// straddle offers c units, which turns == and >=, and its neighbours, of which
// the one beyond it, seen from the real answer, turns > as well.
func (d *draft) straddle(c, unit uint64, weight float64) {
	above, below := weight*0.9, weight*0.9
	if d.measures() { // which are seldom compared for equality
		above, below, weight = weight, weight, above
	}
	switch actual, ok := d.Real.Value.Uint(); {
	case !ok, actual/unit < c:
		below *= possible
	case actual/unit > c:
		above *= possible
	}
	d.number(c*unit, weight)
	if c < math.MaxUint64/unit {
		d.number((c+1)*unit, above)
	}
	if c > 0 {
		d.number((c-1)*unit, below)
	}
}

// The ratios between units of size and of time.
var ratios = []uint64{1 << 10, 1 << 20, 1 << 30, 1000, 60, 3600, 86400, 60_000, 3_600_000}

type rescaling struct{ count, unit uint64 }

// rescalings guesses what c is in the family's unit, for a sample that converts
// the answer before comparing. The best guesses land nearest the real answer.
func (d *draft) rescalings(c uint64) []rescaling {
	var all []rescaling
	for _, ratio := range ratios {
		if c <= math.MaxUint64/ratio {
			all = append(all, rescaling{c, ratio})
		}
		// A compiler writes x >= n as x > n-1.
		if c%ratio == 0 || c%ratio == ratio-1 {
			all = append(all, rescaling{c/ratio + min(c%ratio, 1), 1})
		}
	}
	all = slices.DeleteFunc(all, func(r rescaling) bool {
		return !d.inRange(r.count*r.unit) || d.distance(r.count*r.unit) > 8
	})
	slices.SortStableFunc(all, func(a, b rescaling) int {
		return cmp.Compare(d.distance(a.count*a.unit), d.distance(b.count*b.unit))
	})
	return all[:min(len(all), 3)]
}

// distance is the number of doublings between n and the real answer.
func (d *draft) distance(n uint64) float64 {
	actual, _ := d.Real.Value.Uint()
	return math.Abs(math.Log2((float64(n) + 1) / (float64(actual) + 1)))
}

// measures reports whether the family's numbers are amounts.
func (d *draft) measures() bool {
	stock := d.family.Stock
	return d.family.Shape == catalog.Number && len(stock) > 0 && !strings.HasPrefix(stock[0].Value, "0x")
}

// holdsCodes reports whether the family's numbers name things, as a language's
// does, rather than measure them. The catalog writes those in hexadecimal.
func (d *draft) holdsCodes() bool {
	stock := d.family.Stock
	return d.family.Shape == catalog.Number && len(stock) > 0 && stock[0].Label != "" && strings.HasPrefix(stock[0].Value, "0x")
}

// code is constant for codes, which a sample may compare in part (a language
// without its region) or within a wider value (a keyboard layout's handle).
func (d *draft) code(c uint64, weight float64) {
	actual, _ := d.Real.Value.Uint()
	switch {
	case d.inRange(c):
	case c > math.MaxUint16:
		c &= math.MaxUint16
	case c <= math.MaxUint8:
		c |= actual &^ math.MaxUint8
	}
	if c != actual {
		d.number(c, weight)
		d.number(c+1, weight*possible)
		d.number(c-1, weight*possible)
		return
	}
	for _, stock := range d.family.Stock {
		if n, _ := policy.Value(stock.Value).Uint(); n != actual {
			d.number(n, weight)
			return
		}
	}
}
