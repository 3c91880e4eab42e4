package validate

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// halfDecade is the penalty 10^(n/2). A search keeps to these, so that its choice is easy to read and to repeat.
func halfDecade(n int) float64 {
	whole := math.Pow10(n >> 1)
	if n&1 == 0 {
		return whole
	}
	return whole * math.Sqrt(10)
}

func (s *search) walk(ctx context.Context) error {
	top := int(math.Ceil(2*math.Log10(s.Largest) - 1e-6))
	var failure error
	for _, leg := range []func(context.Context, int) error{s.descend, s.ascend, s.refine} {
		if failure = leg(ctx, top); failure != nil && !errors.Is(failure, ErrOutOfReach) {
			break
		}
	}
	return failure
}

func (s *search) descend(ctx context.Context, n int) error {
	previous, rises, step := math.Inf(1), 0, 1
	if s.Coarse {
		step = 2
	}
	for halfDecade(n) > s.Decisive/span {
		if rises >= 2 && s.stillRising(ctx, halfDecade(n), previous) {
			if halfDecade(n) <= s.Decisive {
				return nil
			}
			n -= stride
			continue
		}
		loss, err := s.try(ctx, halfDecade(n))
		if err != nil {
			return err
		}
		best, flat := s.loss(s.curve.Best), s.same(loss, previous)
		if rises += step; s.same(loss, best) || loss < previous && !flat {
			rises = 0
		}
		switch {
		case rises >= 2 && halfDecade(n) <= s.Decisive, flat && halfDecade(n) <= s.Decisive/100:
			return nil
		case rises >= 2, flat && s.curve.Best > 0:
			n -= stride
		default:
			n -= step
		}
		previous = loss
	}
	return nil
}

// ascend tries larger penalties for as long as the largest is the best, since no fit at all may be better still.
func (s *search) ascend(ctx context.Context, top int) (err error) {
	for n := top + stride; s.curve.Best == 0 && halfDecade(n) < s.Largest*span; n += stride {
		switch _, err = s.try(ctx, halfDecade(n)); {
		case errors.Is(err, ErrOutOfReach):
		case err != nil:
			return err
		case len(s.curve.Points) > 1 && s.same(s.loss(0), s.loss(1)):
			return nil
		}
	}
	return err
}

// refine tries the penalties next to the best that a stride passed over.
func (s *search) refine(ctx context.Context, _ int) error {
	if len(s.curve.Points) == 0 {
		return fmt.Errorf("%w: no penalty gave every fold a finite score", ErrOutOfReach)
	}
	for {
		penalty := s.skippedBesideBest()
		if penalty == 0 {
			return nil
		}
		if _, err := s.try(ctx, penalty); err != nil {
			return err
		}
	}
}

// skippedBesideBest returns such a penalty, or zero if there is none that could matter.
func (s *search) skippedBesideBest() float64 {
	points, best := s.curve.Points, s.curve.Best
	place := func(point int) int { return int(math.Round(2 * math.Log10(points[point].Penalty))) }
	for _, side := range []int{-1, 1} {
		next := best + side
		if next >= 0 && next < len(points) && place(next) != place(best)-side && !s.same(s.loss(next), s.loss(best)) {
			return halfDecade(place(best) - side)
		}
	}
	return 0
}

// stillRising probes a penalty far past the best. It could win only by freeing a feature that the
// penalty has held back, and that shows in the first steps of a fit.
func (s *search) stillRising(ctx context.Context, penalty, previous float64) bool {
	if s.Probe == nil {
		return false
	}
	scores, err := s.Probe(ctx, penalty)
	return err == nil && s.Metric.Loss(scores[s.Metric].Mean) > previous
}
