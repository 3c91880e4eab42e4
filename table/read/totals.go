package read

import (
	"math"
	"slices"

	"github.com/nadir/nadir/table/internal/store"
)

var totalWord = store.Pattern(`(?i)^((grand )?total(s|e)?|sum(me|a)?|gesamt|all):?$`)

// An ending is the last row of a file so far, with the sums of the rows before it, to detect a row of totals.
type ending struct {
	Totals []total
	Last   []float64
	Line   int
	Named  bool // the row calls itself a total
}

type total struct {
	Sum   float64
	Terms int
}

func (t *total) add(values ...float64) {
	for _, v := range values {
		if math.Abs(v) > 0 { // neither zero nor missing
			t.Sum, t.Terms = t.Sum+v, t.Terms+1
		}
	}
}

func endingOf(c *store.Contents) ending {
	last := c.Rows - 1
	e := ending{Totals: make([]total, len(c.Columns)), Last: make([]float64, len(c.Columns)), Line: c.Lines[last]}
	for j, cells := range c.Columns {
		e.Totals[j].add(cells.Values[:last]...)
		e.Last[j] = cells.Values[last]
	}
	e.Named = slices.ContainsFunc(c.Columns, func(c *store.Cells) bool { return c.IsWord(last) && totalWord().MatchString(c.Text(last)) })
	return e
}

// add merges in the ending of the rows that follow, if there are any.
func (e *ending) add(later ending) {
	if len(later.Last) == 0 {
		return
	}
	for j, t := range e.Totals {
		t.add(e.Last[j])
		later.Totals[j] = total{t.Sum + later.Totals[j].Sum, t.Terms + later.Totals[j].Terms}
	}
	*e = later
}

// check refuses a last row that both calls itself a total and is one.
func (e *ending) check() error {
	for j, t := range e.Totals {
		if e.Named && t.Terms > 2 && math.Abs(e.Last[j]-t.Sum) < 1e-3*math.Abs(t.Sum) {
			return atLine(e.Line, "this row holds totals, not data; remove it")
		}
	}
	return nil
}
