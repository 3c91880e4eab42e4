package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A Path is a search for the penalty with the least held-out loss.
//
// It walks down from Largest, two steps to a factor of ten, until the loss has risen twice, or levelled off,
// and the penalty is below Decisive. It takes longer steps where the loss is level, and walks up too if the
// best penalty is the largest.
//
// Features enter a Sparse path one by one, so it takes eight steps to a factor of ten. It never walks up.
type Path struct {
	Metric  Metric  // whose [Metric.Loss] is to be least
	Largest float64 // a penalty that leaves next to no fit
	Sparse  bool    // the penalty is one like L1, under which Largest leaves no fit at all
	// Coarse halves the work by walking down a factor of ten at a time, and filling in around the best.
	Coarse bool
	// Decisive is the penalty above which a rise in the loss does not end the search.
	Decisive float64
	// Negligible is a change in the loss that is too small to matter, however small the loss.
	Negligible float64

	// Length and Ratio, if either is set, replace the search by Length penalties
	// (default 20) from Largest down to Ratio times it (default: well below Decisive).
	Length int
	Ratio  float64

	// OneStandardError chooses the largest penalty whose loss is within a
	// standard error of the least, which gives a simpler model that is about as good.
	OneStandardError bool

	// Probe, if set, is a cheap approximation of the scores. Far past the best penalty, where fits are
	// slowest, it decides whether a penalty is worth scoring. If it fails, the penalty is scored.
	Probe Scorer
	// Progress, if set, sees the curve as it grows.
	Progress func(Curve)
}

// A Scorer cross-validates one penalty. Its calls never overlap, and come for neighbouring
// penalties, so each fit can start from the last.
type Scorer func(ctx context.Context, penalty float64) (Estimates, error)

// A Fold is a learner at work on one [Split].
type Fold struct {
	// Weight is the total weight of the held-out rows.
	Weight float64
	// Score fits under a penalty and scores the held-out rows. It is called as a [Scorer] is.
	Score func(ctx context.Context, penalty float64) (Scores, error)
}

// A Point is the held-out scores under one penalty.
type Point struct {
	Penalty float64   `json:"penalty"`
	Scores  Estimates `json:"scores"`
}

// A Curve is the penalties tried, from the largest down.
type Curve struct {
	Points []Point `json:"points"`
	Best   int     `json:"best"` // the one chosen, as an index into Points
	// CutShort says why no smaller penalty was tried, if the best is the smallest and that one was out of reach.
	CutShort string `json:"cut_short,omitempty"`
}

// ErrOutOfReach is what a [Scorer] or [Fold] wraps to say that it has no score under some
// penalty. The path then goes no further that way.
var ErrOutOfReach = errors.New("the penalty is out of reach")

const (
	span   = 1e12 // how far past Largest and Decisive a search may go
	stride = 4    // steps at a time where little is changing
	level  = 1e-5 // the relative change in loss that counts as none
)

// Choose is [Path.Search] with each penalty scored on the folds, in parallel.
func (p Path) Choose(ctx context.Context, folds []Fold) (Curve, error) {
	return p.Search(ctx, func(ctx context.Context, penalty float64) (Estimates, error) {
		return Runner{}.Run(ctx, len(folds), func(i int) (Outcome, error) {
			scores, err := folds[i].Score(ctx, penalty)
			return Outcome{Scores: scores, Weight: folds[i].Weight}, err
		})
	})
}

// Search runs the search. If it fails, the curve holds the points so far.
func (p Path) Search(ctx context.Context, score Scorer) (Curve, error) {
	switch {
	case !(p.Largest > 0):
		return Curve{}, errors.New("a path needs a fold and a largest penalty above zero")
	case p.Length < 0 || !(p.Ratio >= 0 && p.Ratio < 1):
		return Curve{}, fmt.Errorf("a path needs a positive length and a ratio between 0 and 1, not %d and %v", p.Length, p.Ratio)
	}
	p.Decisive = cmp.Or(p.Decisive, p.Largest)
	s := &search{Path: p, score: score}
	walk := s.walk
	switch {
	case p.Length > 0 || p.Ratio > 0:
		walk = s.grid
	case p.Sparse:
		walk = s.descendSparse
	}
	err := walk(ctx)
	if errors.Is(err, ErrOutOfReach) && len(s.curve.Points) > 0 {
		err = nil
	}
	if c := &s.curve; s.unreached != nil && c.Best == len(c.Points)-1 {
		c.CutShort = s.unreached.Error()
	}
	if p.OneStandardError && len(s.curve.Points) > 0 {
		s.oneStandardError()
	}
	return s.curve, err
}

type search struct {
	Path
	score     Scorer
	curve     Curve
	unreached error // of the first penalty below the curve that had no score
}

func (s *search) grid(ctx context.Context) error {
	length, ratio := cmp.Or(s.Length, 20), cmp.Or(s.Ratio, 1e-4*s.Decisive/s.Largest)
	for i := range length {
		if _, err := s.try(ctx, s.Largest*math.Pow(ratio, float64(i)/float64(max(length-1, 1)))); err != nil {
			return err
		}
	}
	return nil
}

// oneStandardError moves the choice to the largest penalty within a standard error of the best.
func (s *search) oneStandardError() {
	best := s.curve.Best
	allowed := s.loss(best) + s.curve.Points[best].Scores[s.Metric].StdErr // NaN, for one fold, allows none
	for point := best; point >= 0; point-- {
		if s.loss(point) <= allowed {
			s.curve.Best = point
		}
	}
}

// descendSparse goes down a sparse path until the best is some steps behind and the
// loss has stopped falling, or a whole factor of a hundred behind.
func (s *search) descendSparse(ctx context.Context) error {
	const perDecade, patience = 8, 3
	previous := math.Inf(1)
	for n := 0; ; n++ {
		penalty := s.Largest * math.Pow(10, -float64(n)/perDecade)
		if penalty < s.Decisive/span {
			return nil
		}
		loss, err := s.try(ctx, penalty)
		if err != nil {
			return err
		}
		behind, falling := n-s.curve.Best, loss < previous && !s.same(loss, previous)
		// A plateau may only be a wait for the next feature, so it needs longer than a rise.
		rising := behind >= patience && !falling && !s.same(loss, s.loss(s.curve.Best))
		if penalty <= s.Decisive && (rising || behind >= 2*perDecade) {
			return nil
		}
		previous = loss
	}
}

// try adds a point to the curve and returns its loss.
func (s *search) try(ctx context.Context, penalty float64) (float64, error) {
	scores, err := s.score(ctx, penalty)
	loss, scored := scores[s.Metric]
	switch {
	case err != nil:
	case !scored:
		err = fmt.Errorf("the folds give no %s", s.Metric)
	case kernel.NotFinite(loss.Mean) || math.IsInf(loss.StdErr, 0):
		err = fmt.Errorf("%w: at %.3g the held-out loss is %v", ErrOutOfReach, penalty, loss.Mean)
	}
	c := &s.curve
	if errors.Is(err, ErrOutOfReach) && len(c.Points) > 0 && penalty < c.Points[len(c.Points)-1].Penalty {
		s.unreached = cmp.Or(s.unreached, err)
	}
	if err != nil {
		return 0, err
	}
	c.Points = append(c.Points, Point{penalty, scores})
	slices.SortFunc(c.Points, func(a, b Point) int { return cmp.Compare(b.Penalty, a.Penalty) })

	// Of the penalties that do as well as any, the largest.
	least := math.Inf(1)
	for i := range c.Points {
		least = min(least, s.loss(i))
	}
	for c.Best = 0; !s.same(s.loss(c.Best), least); {
		c.Best++
	}
	if s.Progress != nil {
		s.Progress(*c)
	}
	return s.Metric.Loss(loss.Mean), nil
}

func (s *search) loss(point int) float64 {
	return s.Metric.Loss(s.curve.Points[point].Scores[s.Metric].Mean)
}

func (s *search) same(a, b float64) bool {
	return math.Abs(a-b) <= max(level*min(math.Abs(a), math.Abs(b)), s.Negligible)
}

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
