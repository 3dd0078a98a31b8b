package operators

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// The fields of a date that a sample may compare with a constant.
const (
	year = iota
	month
	day
	hour
	weekday
	fieldCount
)

// fields has each one's range, and the odds that a constant in that range is meant for it.
var fields = [fieldCount]struct {
	least, most int
	odds        float64
}{year: {1990, 2099, 1}, month: {1, 12, 0.9}, day: {1, 31, 1}, hour: {0, 23, 0.6}, weekday: {0, 6, 0.7}}

// A reading takes each constant to be meant for a different field.
type reading struct {
	wanted [fieldCount]int
	odds   float64
}

const anyValue = -1

// dates offers days that have the constants as their year, month, day and so on.
func (d *draft) dates() {
	const maxReadings = 4
	seconds, _ := d.Real.Value.Uint()
	now, parts := time.Unix(int64(seconds), 0).UTC(), dateParts(d.constants())
	if len(parts) == 0 {
		return
	}
	offer := func(r reading, shifts [fieldCount]int, weight float64) {
		if date, ok := r.nearest(now, shifts); ok {
			d.number(uint64(date.Unix()), weight)
		}
	}
	all := readings(parts)
	// A range is tested by its start and its width, of which only the first is a field.
	for i, r := range append(all[:min(len(all), maxReadings)], readings(parts[:1])...) {
		weight := decay(likely, 2*i)
		offer(r, [fieldCount]int{}, weight)
		// C counts months from 0. And a compiler writes x >= n as x > n-1.
		offer(r, [fieldCount]int{month: 1}, 0.8*weight)
		offer(r, [fieldCount]int{year: 1}, 0.8*weight)
		offer(r, [fieldCount]int{1, 1, 1, 1, 1}, 0.7*weight)
		offer(r, [fieldCount]int{-1, -1, -1, -1, -1}, 0.6*weight)
	}
}

// dateParts returns the first few constants that could be fields.
func dateParts(constants []uint64) (parts []int) {
	const most, cEpoch = 3, 1900
	for _, c := range constants {
		// Two neighbours in a SYSTEMTIME are compared at once.
		for _, half := range []int{int(c & math.MaxUint16), int(c >> 16)} {
			if y := half + cEpoch; y >= fields[year].least && y <= fields[year].most {
				half = y
			}
			if c <= math.MaxUint32 && c>>16 <= 60 && half > 0 && (half <= fields[day].most || half >= fields[year].least && half <= fields[year].most) {
				parts = append(parts, half)
			}
		}
	}
	return parts[:min(len(parts), most)]
}

// readings returns every way to share the parts out among fields, likeliest first.
func readings(parts []int) []reading {
	all := []reading{{wanted: [fieldCount]int{anyValue, anyValue, anyValue, anyValue, anyValue}, odds: 1}}
	for _, part := range parts {
		const unrelated = 0.3
		var next []reading
		for _, r := range all {
			for f, field := range fields {
				if wanted := r.wanted; wanted[f] == anyValue && field.least <= part && part <= field.most {
					wanted[f] = part
					next = append(next, reading{wanted, r.odds * field.odds})
				}
			}
			next = append(next, reading{r.wanted, r.odds * unrelated})
		}
		all = next
	}
	slices.SortStableFunc(all, func(a, b reading) int { return cmp.Compare(b.odds, a.odds) })
	return all
}

// nearest returns the next date that fits, or the first in a wanted year.
func (r reading) nearest(now time.Time, shifts [fieldCount]int) (time.Time, bool) {
	fits := func(field, value int) bool {
		return r.wanted[field] == anyValue || r.wanted[field]+shifts[field] == value
	}
	// At noon it is the same day in most zones.
	at := time.Date(now.Year(), now.Month(), now.Day(), 12, 0, 0, 0, time.UTC)
	if r.wanted[year] != anyValue {
		at = time.Date(r.wanted[year]+shifts[year], time.January, 2, 12, 0, 0, 0, time.UTC)
	}
	const cycle = 12 * 366 // days, within which each day of the year falls on each weekday
	for range cycle {
		if y, m, d := at.Date(); fits(year, y) && fits(month, int(m)) && fits(day, d) && fits(weekday, int(at.Weekday())) {
			if r.wanted[hour] != anyValue {
				at = time.Date(y, m, d, r.wanted[hour]+shifts[hour], 30, 0, 0, time.UTC)
			}
			return at, true
		}
		at = at.Add(24 * time.Hour)
	}
	return at, false
}
