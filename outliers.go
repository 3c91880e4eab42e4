package nadir

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/validate"
)

// withoutOutliers keeps rows with a wild cell, such as 9999 for "unknown", out of
// the scores that choose the penalty. The one fold that had not seen the cell
// would extrapolate to it, and its loss alone would choose no fit at all, though
// the final model does see it.
func (t *task) withoutOutliers(ctx context.Context, splits []validate.Split) ([]validate.Split, error) {
	const (
		doublings = 3
		most      = 10 // with more, every fold learns from some
	)
	cells, err := design.Outliers(ctx, nil, t.data.X, doublings, most)
	if err != nil || len(cells) == 0 {
		return splits, err
	}
	wild := map[int]bool{}
	for _, cell := range cells {
		wild[cell.Row] = true
	}
	// In wide data with long tails any row may have such a cell, and then it is no accident.
	if 10*len(wild) > max(len(t.data.Y), 10) {
		return splits, nil
	}
	var kept []validate.Split
	for _, split := range splits {
		if split.Test = slices.DeleteFunc(slices.Clone(split.Test), func(row int) bool { return wild[row] }); len(split.Test) > 0 {
			kept = append(kept, split)
		}
	}
	if kept == nil {
		return splits, nil
	}
	first, training := cells[0], &t.model.training
	training.Remarks = append(training.Remarks, fmt.Sprintf(
		"%s is %v at %s, far from its other values; if that means unknown, name it in --missing. "+
			"Rows with such a cell (%d) are fitted, but not scored in choosing the penalty.",
		t.model.name([]int{first.Col})[0], first.Value, t.table.Place(first.Row), len(wild)))
	return kept, nil
}
