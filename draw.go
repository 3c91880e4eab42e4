package nadir

import (
	"context"
	"slices"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Draw says which rows a network has never been trained on, without listing any. Every row draws
// a number from its own cells and the seed, and those that draw below their class's limit are held out.
// A fit that starts from the network draws in the same way, and so finds rows that neither has seen.
type Draw struct {
	Seed  uint64    `json:"seed"`
	Below []float64 `json:"below"` // by class; amounts have one limit
}

// heldFromNetwork lists the rows that are to stop a network's training, or returns nil if the network
// is to choose them. If they were drawn, and no model that it starts from has seen them, it says how.
func (t *task) heldFromNetwork(ctx context.Context, share float64) ([]int, *Draw, error) {
	if !t.gathers() || !t.scheme.Deals() || !(share > 0 && share < 1) {
		split, err := t.holdOut(ctx, share)
		return split.Test, nil, err
	}
	rows, err := t.rowsToSplit(ctx)
	if err != nil || t.journal.hasOldSplits() {
		return nil, nil, err
	}
	if t.model.classes == nil {
		clear(rows.Strata)
	}
	before := t.drawOfInit()
	if before != nil {
		rows.Seed = before.Seed
	}
	draws, err := t.screened().Draws(ctx, t.model.Features(), rows.Copies, rows.Seed)
	if err != nil {
		return nil, nil, err
	}
	draw := lowest(draws, rows, share)
	if t.options.Init == nil {
		return t.share.Own(draw.held(draws, rows.Strata)), draw, nil
	}
	if before != nil {
		both := &Draw{Seed: draw.Seed, Below: slices.Clone(draw.Below)}
		for class := range both.Below {
			both.Below[class] = min(both.Below[class], before.Below[class])
		}
		if held := both.held(draws, rows.Strata); len(held) > 0 {
			return t.share.Own(held), both, nil
		}
	}
	return t.share.Own(draw.held(draws, rows.Strata)), nil, nil
}

// drawOfInit returns the draw of the model to start from, if it has one and had the same columns.
func (t *task) drawOfInit() *Draw {
	from := t.options.Init
	if from == nil || from.training.EarlyStop == nil || from.training.EarlyStop.Draw == nil {
		return nil
	}
	columns := func(m *Model) []string {
		return slices.Sorted(slices.Values(convert(m.encoding.Fields, func(f table.Field) string { return f.Name })))
	}
	draw := from.training.EarlyStop.Draw
	if !slices.Equal(columns(from), columns(t.model)) || len(draw.Below) != max(len(t.model.classes), 1) {
		return nil
	}
	return draw
}

// lowest returns the draw that holds out each class's share, rounded down so that no class leaves the training rows.
func lowest(draws []float64, rows validate.Rows, share float64) *Draw {
	byClass := make([][]float64, slices.Max(rows.Strata)+1)
	for row, class := range rows.Strata {
		byClass[class] = append(byClass[class], draws[row])
	}
	return &Draw{Seed: rows.Seed, Below: convert(byClass, func(draws []float64) float64 {
		slices.Sort(draws)
		return draws[int(share*float64(len(draws)))]
	})}
}

func (d *Draw) held(draws []float64, classes []int) []int {
	held := []int{}
	for row, class := range classes {
		if draws[row] < d.Below[class] {
			held = append(held, row)
		}
	}
	return held
}
