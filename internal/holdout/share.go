package holdout

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/validate"
)

// Share returns a split that holds out about the given share of the rows, and trains on every class.
func (s *Splitter) Share(share float64) (validate.Split, error) {
	if !(share > 0 && share < 1) {
		return validate.Split{}, fmt.Errorf("the share of the rows to hold out is %v, and it must be between 0 and 1", share)
	}
	splits, err := s.candidates(share)
	if err != nil {
		return validate.Split{}, err
	}
	for _, split := range splits {
		if len(s.Set.StrataOf(split.Train)) == len(s.Set.StrataOf(slices.Concat(split.Train, split.Test))) {
			return split, nil
		}
	}
	return validate.Split{}, option.Errorf("holding out %v of the rows by %s %s leaves a class out of training",
		share, option.Scheme, s.Scheme.Kind)
}

// candidates returns some splits that each hold out about a share of the rows, as the scheme would have it.
func (s *Splitter) candidates(share float64) (splits []validate.Split, err error) {
	scheme := s.Scheme
	if scheme.Deals() {
		scheme = validate.Scheme{Kind: validate.HoldOut, Fraction: share}
	}
	switch {
	case !s.Set.Gathers():
		splits, _, err = s.splitShares(scheme)
		return splits, err
	case scheme.Kind == validate.TimeOrdered:
		splits = make([]validate.Split, 1)
		splits[0], err = s.rows.Latest(share)
	case scheme.Kind == validate.Grouped:
		const mostFolds = 100
		scheme.Count = int(math.Round(min(1/min(share, 1-share), mostFolds)))
		splits, err = split(scheme, s.rows)
		for i := 0; i < len(splits) && share > 0.5; i++ {
			splits[i].Train, splits[i].Test = splits[i].Test, splits[i].Train
		}
	default:
		splits, err = scheme.Split(s.rows)
	}
	return lists.Map(splits, s.Own), err
}

// A Draw holds out the rows whose random numbers, which follow from their cells, are below their class's limit.
type Draw struct {
	Seed  uint64
	Below []float64
}

// CanDraw reports whether a share of the rows can be held out by [Splitter.Draw].
func (s *Splitter) CanDraw(share float64) bool {
	return s.Set.Gathers() && s.Scheme.Deals() && share > 0 && share < 1
}

// Draw holds out about a share of each class. Given an earlier draw, it keeps to rows that were held out
// then too. If there are none, it holds out others, and the draw that it returns is nil.
func (s *Splitter) Draw(ctx context.Context, share float64, before *Draw) (held []int, draw *Draw, err error) {
	classes, seed := s.rows.Strata, s.Seed
	if s.Set.Classes == nil {
		classes = make([]int, s.rows.Count)
	}
	if before != nil {
		seed = before.Seed
	}
	numbers, err := s.Set.Screen().Draws(ctx, s.Set.Encoding.Names(), s.rows.Copies, seed)
	if err != nil {
		return nil, nil, err
	}
	below := func(limits []float64) []int {
		return lists.Filter(lists.UpTo(len(numbers)), func(row int) bool { return numbers[row] < limits[classes[row]] })
	}
	draw = &Draw{seed, quantiles(numbers, classes, share)}
	held = below(draw.Below)
	if before == nil {
		return s.Set.Share.Own(held), draw, nil
	}
	for class, limit := range draw.Below {
		draw.Below[class] = min(limit, before.Below[class])
	}
	if unseen := below(draw.Below); len(unseen) > 0 {
		return s.Set.Share.Own(unseen), draw, nil
	}
	return s.Set.Share.Own(held), nil, nil
}

// quantiles returns the number that a share of each class are below, rounded down so that no class leaves the training rows.
func quantiles(numbers []float64, classes []int, share float64) []float64 {
	byClass := make([][]float64, slices.Max(classes)+1)
	for row, class := range classes {
		byClass[class] = append(byClass[class], numbers[row])
	}
	return lists.Map(byClass, func(numbers []float64) float64 {
		slices.Sort(numbers)
		return numbers[int(share*float64(len(numbers)))]
	})
}
