package nadir

import (
	"context"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/option"
)

// withoutOutliers keeps rows with a wild cell, such as 9999 for "unknown", out of
// the scores that choose the penalty. The one fold that had not seen the cell
// would extrapolate to it, and its loss alone would choose no fit at all, though
// the final model does see it.
func (t *task) withoutOutliers(ctx context.Context, folds []fold) ([]fold, error) {
	const (
		doublings = 3
		most      = 10 // with more, every fold learns from some
	)
	ranks := t.options.Ranks
	cells, err := design.Outliers(ctx, ranks, t.data.X, doublings, most)
	if err != nil || !ranks.Any(len(cells) > 0) {
		return folds, err
	}
	wild := map[int]bool{}
	for _, cell := range cells {
		wild[cell.Row] = true
	}
	// In wide data with long tails any row may have such a cell, and then it is no accident.
	count := ranks.Count(len(wild))
	if 10*count > max(t.share.Total, 10) {
		return folds, nil
	}
	tamed := convert(folds, func(f fold) fold {
		f.judges = slices.DeleteFunc(slices.Clone(f.judges), func(row int) bool { return wild[row] })
		f.judged = f.judged && ranks.Any(len(f.judges) > 0)
		return f
	})
	if !slices.ContainsFunc(tamed, func(f fold) bool { return f.judged }) {
		return folds, nil
	}
	column, first := "", ""
	if len(cells) > 0 {
		column = t.model.Features()[cells[0].Col]
		first = fmt.Sprintf("%s is %v at %s", t.model.name([]int{cells[0].Col})[0], cells[0].Value, t.table.Place(cells[0].Row))
	}
	t.model.remark(Outliers, []string{ranks.First(column)}, "%s, far from its other values; if that means unknown, name it in %s. "+
		"Rows with such a cell (%d) are fitted and scored, but have no say in choosing the penalty.",
		ranks.First(first), option.Missing, count)
	return tamed, nil
}
