package store

import (
	"maps"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
)

var orders = [...]DateOrder{DayFirst, MonthFirst, YearFirst}

// A dateSurvey sums up the words that may be dates.
type dateSurvey struct {
	Cells    int
	Full     int                                // cells with a year of four digits, which can only be dates
	Valid    [len(orders)]int                   // cells that are a real date, in each order
	Disagree [len(orders)][len(orders)]firstRow // the first cell that two orders read differently
	Years    [len(orders)][2]uint64             // a bit for each year of two digits, in each order

	Certain           bool         // some could not be a dotted time such as 18.00.00, a month alone, or a code
	Unordered         bool         // some do not show their order
	ShortYear, Dashed bool         // the form of the first date
	Starts, Ends      map[int]bool // the values of the first part, and of the last
}

func (s *dateSurvey) observe(w word) bool {
	d, ok := parseDate(w.text)
	if !ok {
		return false
	}
	s.begin(d.shortYear, d.dashed)
	if s.Cells += w.count; !d.shortYear {
		s.Full += w.count
	}
	s.Certain = s.Certain || !d.monthOnly && !d.farYear && (!d.shortYear || !strings.Contains(w.text, "."))
	s.Unordered = s.Unordered || d.order == ""
	s.Starts[d.parts[0]], s.Ends[d.parts[2]] = true, true
	var days [len(orders)]float64
	var valid [len(orders)]bool
	for i, order := range orders {
		if days[i], valid[i] = d.days(order, UsualFirstYear); valid[i] {
			s.Valid[i] += w.count
		}
		if valid[i] && d.shortYear {
			year := d.part(order, 'y') % 100
			s.Years[i][year/64] |= 1 << (year % 64)
		}
		for k := range i {
			if valid[i] != valid[k] || valid[i] && days[i] != days[k] {
				s.Disagree[k][i].observe(w.first)
			}
		}
	}
	return true
}

func (s *dateSurvey) begin(shortYear, dashed bool) {
	if s.Cells == 0 {
		s.ShortYear, s.Dashed, s.Starts, s.Ends = shortYear, dashed, map[int]bool{}, map[int]bool{}
	}
}

func (s *dateSurvey) add(later dateSurvey, rows int) {
	if later.Cells == 0 {
		return
	}
	s.begin(later.ShortYear, later.Dashed)
	s.Cells, s.Full = s.Cells+later.Cells, s.Full+later.Full
	s.Certain, s.Unordered = s.Certain || later.Certain, s.Unordered || later.Unordered
	maps.Copy(s.Starts, later.Starts)
	maps.Copy(s.Ends, later.Ends)
	for i := range orders {
		s.Valid[i] += later.Valid[i]
		s.Years[i] = [2]uint64{s.Years[i][0] | later.Years[i][0], s.Years[i][1] | later.Years[i][1]}
		for k := range i {
			s.Disagree[k][i].merge(later.Disagree[k][i], rows)
		}
	}
}

// dates reads the column as dates if it is mostly such, in the one order that fits the most cells.
func (in *interpreter) dates() bool {
	s := in.Dates
	if !in.plausible(s.Cells) || in.hints.trainedOn(Time) {
		return false
	}
	var (
		best        []DateOrder // the orders that read the most cells
		first, most int
		open        firstRow // the first cell that they read differently
	)
	for i, order := range orders {
		switch {
		case !in.possible(order):
		case s.Valid[i] > most:
			best, first, most, open = []DateOrder{order}, i, s.Valid[i], 0
		case s.Valid[i] == most:
			best = append(best, order)
			open.observe(s.Disagree[first][i])
		}
	}
	if !in.enough(most, Date, s.Certain) {
		return false
	}
	order := best[0]
	if open > 0 {
		if in.hints.Trained == nil || !slices.Contains(best, in.hints.Trained.Order) {
			in.doubt(open, "a date that could be "+string(best[0])+" or "+string(best[1])+"; give the order to "+option.Dates.Field)
			return true
		}
		order, in.Assumed = in.hints.Trained.Order, true
	}
	if (open > 0 || len(best) == 1) && s.Unordered {
		in.Order = order
	}
	switch {
	case in.hints.Trained != nil:
		in.FirstYear = in.hints.Trained.FirstYear
	case !in.hints.ForModel && in.FirstYear == 0:
		in.FirstYear = century(s.Years[slices.Index(orders[:], order)])
	}
	firstYear := in.FirstYear
	in.accept(Date, func(word string) (float64, bool) {
		d, isDate := parseDate(word)
		days, exists := d.days(order, firstYear)
		return days, isDate && exists
	})
	return true
}

func (in *interpreter) possible(order DateOrder) bool {
	switch s := in.Dates; {
	case in.hints.Order != "":
		return order == in.hints.Order
	case in.Order != "":
		return order == in.Order
	default: // A column usually has fewer distinct years than days.
		return order != YearFirst || s.ShortYear && (s.Dashed || len(s.Starts) < len(s.Ends)) ||
			in.hints.Trained != nil && in.hints.Trained.Order == YearFirst
	}
}

// century returns the start of the hundred-year window for a set of two-digit years. The years are taken from 1940
// to 2039, unless they lie much closer together across that edge, as 25 to 93 do. The window is centred on them,
// which leaves room on both sides for the years of later files.
func century(set [2]uint64) (firstYear int) {
	var years []int
	for year := UsualFirstYear; year < UsualFirstYear+100; year++ {
		if y := year % 100; set[y/64]>>(y%64)&1 != 0 {
			years = append(years, year)
		}
	}
	if years == nil {
		return UsualFirstYear
	}
	first, last := years[0], years[len(years)-1]
	middle, widest := (first+last+1)/2, 2*(first+100-last)
	for k, year := range years[1:] {
		gap, between := year-years[k], (year+years[k]+101)/2
		if between >= UsualFirstYear+100 {
			between -= 100
		} else { // they would run past 2039, and the future is rarer than the past
			gap /= 2
		}
		if gap > widest {
			middle, widest = between, gap
		}
	}
	return middle - 50
}
