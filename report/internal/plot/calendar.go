package plot

import (
	"fmt"
	"math"
	"time"
)

// A Clock says that an axis shows time. The zero value shows plain numbers.
type Clock string

// The clocks.
const (
	Date   Clock = "date"   // days since 1970
	Hour   Clock = "hour"   // hours into the day
	Season Clock = "season" // days into the year
)

const secondsInADay, daysInAMonth = 24 * 60 * 60, 30.44

func dateOf(days float64) time.Time { return time.Unix(int64(math.Round(days*secondsInADay)), 0).UTC() }

// tellsTime reports whether the axis has a clock, and a range that the clock can part.
func (a Axis) tellsTime() bool {
	const minute, mostDays = 1.0 / (24 * 60), 7e5 // which keeps years to four digits
	return a.Clock != "" && a.Max-a.Min > 10*minute && max(-a.Min, a.Max) < mostDays
}

// roundTimes is [Axis.roundValues] for an axis that tells time.
func (a Axis) roundTimes(most float64) (values []float64, labels []string) {
	least := (a.Max - a.Min) / most
	every := func(step float64, label func(float64) string) {
		for i := math.Ceil(a.Min / step); i*step <= a.Max; i++ {
			values, labels = append(values, i*step), append(labels, label(i*step))
		}
	}
	switch {
	case a.Clock == Hour:
		every(stepOf(least, 1, 2, 3, 6, 12), func(hour float64) string { return fmt.Sprintf("%02.0f:00", math.Abs(hour)) })
	case least > daysInAMonth/2:
		return a.months(int(stepOf(least/daysInAMonth, 1, 2, 3, 4, 6, 12)))
	case least > 0.5:
		every(stepOf(least, 1, 2, 7), func(days float64) string { return dateOf(days).Format("2 Jan") })
	default:
		every(stepOf(24*least, 1.0/12, 0.25, 1, 3, 6, 12)/24, func(days float64) string { return dateOf(days).Format("15:04") })
	}
	return values, labels
}

// months returns the first day of every so many months.
func (a Axis) months(step int) (values []float64, labels []string) {
	layout := "Jan 2006"
	if a.Clock == Season {
		layout = "Jan"
	} else if step >= 12 {
		layout = "2006"
	}
	for month := 12 * dateOf(a.Min).Year() / step * step; ; month += step {
		first := time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)
		if days := float64(first.Unix() / secondsInADay); days > a.Max {
			return values, labels
		} else if days >= a.Min {
			values, labels = append(values, days), append(labels, first.Format(layout))
		}
	}
}

// stepOf rounds up to one of some steps, or to a round multiple of the last.
func stepOf(least float64, steps ...float64) float64 {
	for _, step := range steps {
		if step >= least {
			return step
		}
	}
	last := steps[len(steps)-1]
	return last * roundStep(least/last)
}
