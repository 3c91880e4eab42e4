package store

import (
	"maps"
	"slices"
	"strings"
)

var orders = [...]DateOrder{DayFirst, MonthFirst, YearFirst}

// A dateSurvey sums up the words that may be dates.
type dateSurvey struct {
	Cells int
	Full  int                            // those with a year of four digits, which can be nothing else
	Valid [len(orders)]int               // those that exist, in each order
	Apart [len(orders)][len(orders)]mark // the first that two orders read differently

	Certain           bool         // some could not be a dotted time such as 18.00.00, or a month alone
	Open              bool         // some do not show their order
	ShortYear, Dashed bool         // is the first
	Starts, Ends      map[int]bool // the values of the first part, and of the last
}

func (s *dateSurvey) note(w word) bool {
	d, ok := parseDate(w.text)
	if !ok {
		return false
	}
	s.begin(d.shortYear, d.dashed)
	if s.Cells += w.count; !d.shortYear {
		s.Full += w.count
	}
	s.Certain = s.Certain || !d.monthOnly && (!d.shortYear || !strings.Contains(w.text, "."))
	s.Open = s.Open || d.order == ""
	s.Starts[d.parts[0]], s.Ends[d.parts[2]] = true, true
	var days [len(orders)]float64
	var valid [len(orders)]bool
	for i, order := range orders {
		if days[i], valid[i] = d.days(order); valid[i] {
			s.Valid[i] += w.count
		}
		for k := range i {
			if valid[i] != valid[k] || valid[i] && days[i] != days[k] {
				s.Apart[k][i].note(w.first)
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
	s.Certain, s.Open = s.Certain || later.Certain, s.Open || later.Open
	maps.Copy(s.Starts, later.Starts)
	maps.Copy(s.Ends, later.Ends)
	for i := range orders {
		s.Valid[i] += later.Valid[i]
		for k := range i {
			s.Apart[k][i].note(later.Apart[k][i].after(rows))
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
		best        []DateOrder // all read as many cells
		first, most int
		open        mark // the first cell that they read differently
	)
	for i, order := range orders {
		switch {
		case !in.possible(order):
		case s.Valid[i] > most:
			best, first, most, open = []DateOrder{order}, i, s.Valid[i], 0
		case s.Valid[i] == most:
			best = append(best, order)
			open.note(s.Apart[first][i])
		}
	}
	if !in.enough(most, Date, s.Certain) {
		return false
	}
	order := best[0]
	if open > 0 {
		if in.hints.Trained == nil || !slices.Contains(best, in.hints.Trained.Order) {
			in.doubt(open, "a date that could be "+string(best[0])+" or "+string(best[1])+"; give the order to read.Options.Dates")
			return true
		}
		order, in.Assumed = in.hints.Trained.Order, true
	}
	if (open > 0 || len(best) == 1) && s.Open {
		in.Order = order
	}
	in.settle(Date, func(word string) (float64, bool) {
		if d, ok := parseDate(word); ok {
			return d.days(order)
		}
		return 0, false
	})
	return true
}

func (in *interpreter) possible(order DateOrder) bool {
	switch s := in.Dates; {
	case in.hints.Order != "":
		return order == in.hints.Order
	case in.Order != "":
		return order == in.Order
	default: // Years are as a rule fewer than days.
		return order != YearFirst || s.ShortYear && (s.Dashed || len(s.Starts) < len(s.Ends)) ||
			in.hints.Trained != nil && in.hints.Trained.Order == YearFirst
	}
}
