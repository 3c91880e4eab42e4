package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nadir/nadir/table"
)

// Intervals returns, for every row of t, the ends between which its target falls with a probability such as 0.9.
// That holds on average over rows that are like those of training, whatever the law of the errors.
// It reads t as [Model.Predict] does, and leaves to that the notes and the refusal of an empty column.
func (m *Model) Intervals(ctx context.Context, t *table.Table, level float64) ([]Interval, error) {
	return guarded(ctx, t, Options{}, func(ctx context.Context) ([]Interval, error) {
		if err := m.CheckIntervals(level); err != nil {
			return nil, err
		} else if t == nil {
			return nil, errNoTable
		}
		x, offsets, _, err := m.schema.Encode(t.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		scores, err := m.schema.FiniteScores(ctx, m.predictor, x, offsets)
		if err != nil {
			return nil, m.schema.Locate(t, err)
		}
		kind, intervals := m.schema.Kind(), make([]Interval, len(scores))
		at, _ := m.intervals.Level(level)
		low, high := m.intervals.Intervals(at, kind.Predictions(scores, make([]float64, len(scores)), nil), x)
		least := math.Floor(kind.Fits().Least) // which for gamma is just above zero
		within := func(end float64) float64 { return min(max(end, least), kind.Fits().Most) }
		for row := range intervals {
			intervals[row] = Interval{within(low[row]), within(high[row])}
		}
		return intervals, nil
	})
}

// CheckIntervals says why the model cannot give [Model.Intervals] at a level, if it cannot.
func (m *Model) CheckIntervals(level float64) error {
	switch {
	case !(level > 0 && level < 1):
		return fmt.Errorf("the level is %v, and it must be between 0 and 1", level)
	case m.schema.Classes != nil || m.schema.Reconstructs():
		return errors.New("intervals are for a model that predicts a number")
	case m.intervals == nil:
		return errors.New("the model has no intervals, since too few rows were held out of its fit, or none; " +
			"fit it again, and let it choose its own penalty")
	}
	if _, ok := m.intervals.Level(level); !ok {
		return fmt.Errorf("the model's %d held-out rows give intervals up to the level %v, and not %v",
			m.intervals.Rows, m.intervals.Levels[len(m.intervals.Levels)-1], level)
	}
	return nil
}
