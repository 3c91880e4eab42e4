package store

import (
	"math"
	"slices"
	"strings"
)

// dates reads the column as dates if it is mostly such, in the one order that fits the most cells.
func (in *interpreter) dates() bool {
	dates := parseWords(in, parseDate)
	if len(dates) == 0 || in.hints.Trained != nil && in.hints.Trained.Unit == Time {
		return false
	}
	var best []DateOrder // all read as many cells, and differently
	var values [][]float64
	most := 0
	for _, order := range in.possibleOrders(dates) {
		switch v, cells := valuesOf(in, dates, func(d date) (float64, bool) { return d.days(order) }); {
		case cells > most:
			best, values, most = []DateOrder{order}, [][]float64{v}, cells
		case cells == most && cells > 0:
			best, values = append(best, order), append(values, v)
		}
	}
	// Dotted times such as 18.00.00 pass for dates now and then.
	certain := slices.ContainsFunc(dates, func(d parsed[date]) bool {
		return !d.as.monthOnly && (!d.as.shortYear || !strings.Contains(d.text, "."))
	})
	if !in.enough(most, Date, certain) {
		return false
	}
	chosen := 0
	open := slices.IndexFunc(dates, func(d parsed[date]) bool {
		return slices.ContainsFunc(values, func(v []float64) bool {
			return math.Float64bits(v[d.code]) != math.Float64bits(values[0][d.code])
		})
	})
	if open >= 0 {
		if chosen = -1; in.hints.Trained != nil {
			chosen = slices.Index(best, in.hints.Trained.Order)
		}
		if chosen < 0 {
			in.Doubt = &Doubt{dates[open].firstRow, "a date that could be " + string(best[0]) + " or " + string(best[1]) + "; give the order to --dates"}
			return true
		}
		in.Assumed = true
	}
	if (open >= 0 || len(best) == 1) && slices.ContainsFunc(dates, func(d parsed[date]) bool { return d.as.order == "" }) {
		in.Order = best[chosen]
	}
	in.settle(values[chosen], Date)
	return true
}

func (in *interpreter) possibleOrders(dates []parsed[date]) []DateOrder {
	switch {
	case in.hints.Order != "":
		return []DateOrder{in.hints.Order}
	case in.Order != "":
		return []DateOrder{in.Order}
	case dates[0].as.shortYear && (dates[0].as.dashed || variety(dates, 0) < variety(dates, 2)),
		in.hints.Trained != nil && in.hints.Trained.Order == YearFirst:
		return []DateOrder{DayFirst, MonthFirst, YearFirst}
	default:
		return []DateOrder{DayFirst, MonthFirst}
	}
}

// variety counts the values of one part of the dates. Years are as a rule fewer than days.
func variety(dates []parsed[date], part int) int {
	seen := map[int]bool{}
	for _, d := range dates {
		seen[d.as.parts[part]] = true
	}
	return len(seen)
}
