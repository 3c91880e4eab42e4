package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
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
	loss, err := s.add(ctx, penalty)
	if points := s.curve.Points; errors.Is(err, ErrOutOfReach) && len(points) > 0 && penalty < points[len(points)-1].Penalty {
		s.unreached = cmp.Or(s.unreached, err)
	}
	return loss, err
}

func (s *search) add(ctx context.Context, penalty float64) (float64, error) {
	scores, err := s.score(ctx, penalty)
	if err != nil {
		return 0, err
	}
	loss, scored := scores[s.Metric]
	if !scored {
		return 0, fmt.Errorf("the folds give no %s", s.Metric)
	}
	if !(math.Abs(loss.Mean) <= math.MaxFloat64) || math.IsInf(loss.StdErr, 0) {
		return 0, fmt.Errorf("%w: at %.3g the held-out loss is %v", ErrOutOfReach, penalty, loss.Mean)
	}
	c := &s.curve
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
