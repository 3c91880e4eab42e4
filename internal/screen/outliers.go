package screen

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/table"
)

// Outliers are the rows that have a wild cell, such as 9999 for "unknown".
type Outliers struct {
	Rows  map[int]bool // by their places in this rank's share
	Count int          // on all the ranks

	// The first such cell.
	Feature int
	Value   float64
	Place   string
}

// Outliers searches for wild cells. The table is the one that the rows came from.
func (r Rows) Outliers(ctx context.Context, t *table.Table) (Outliers, error) {
	const (
		doublings = 3
		most      = 10 // with more, every fold learns from some
	)
	cells, err := design.Shared(r.Ranks, r.X, design.Transform{}).Outliers(ctx, doublings, most)
	if err != nil {
		return Outliers{}, err
	}
	if r.Words != nil { // a word is large only because its text is short
		cells = slices.DeleteFunc(cells, func(cell design.CellError) bool { return r.Words[cell.Col] })
	}
	found := Outliers{Rows: map[int]bool{}}
	for _, cell := range cells {
		found.Rows[cell.Row] = true
	}
	// In wide data with long tails any row may have such a cell, and then it is no accident.
	found.Count = r.Ranks.Count(len(found.Rows))
	if found.Count == 0 || 10*found.Count > max(r.share().Total, 10) {
		return Outliers{}, nil
	}
	var first []float64
	if len(cells) > 0 {
		first, found.Place = []float64{float64(cells[0].Col), cells[0].Value}, t.Place(cells[0].Row)
	}
	first = concat(r, first)
	found.Feature, found.Value, found.Place = int(first[0]), first[1], r.Ranks.First(found.Place)
	return found, nil
}
