package additive

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A learner takes one set of training rows through the stages.
type learner struct {
	rows     *frame
	profiles []*profile
	curves   []*basis // that may be added, with the levels of cycles and codes
	words    *basis   // nil if there are none
}

func newLearner(ctx context.Context, rows *frame, columns []Column) *learner {
	byColumn := make([][]*profile, len(columns))
	kernel.Parallel(ctx, len(columns), func(c int) {
		if columns[c].Kind == Words {
			return
		}
		whole := newProfile(columns[c], c, "", rows.cells[c])
		byColumn[c] = []*profile{whole}
		for _, cycle := range cyclesOf(whole) {
			byColumn[c] = append(byColumn[c], newProfile(columns[c], c, cycle, rows.cells[c]))
		}
	})
	varies := func(p *profile) bool { return len(p.distinct) > 0 && p.values() > 1 }
	l := &learner{rows: rows, profiles: lists.Filter(slices.Concat(byColumn...), varies), words: wordBasis(columns)}
	l.curves = l.possibleCurves()
	return l
}

func wordBasis(columns []Column) *basis {
	b := &basis{group: wordGroup}
	for c, column := range columns {
		if column.Kind == Words {
			b.size, b.columns = b.size+column.Levels, append(b.columns, c)
		}
	}
	if b.size == 0 {
		return nil
	}
	return b
}

func (l *learner) lines() []*basis {
	bases := []*basis{{group: interceptGroup, size: 1}}
	for _, p := range l.profiles {
		if p.cycle == "" && !p.hasLevels() && len(p.distinct) > 1 {
			bases = append(bases, &basis{group: lineGroup, size: 1, columns: []int{p.index}, line: p.line(), direction: p.Direction})
		}
		if p.Kind == Category { // with every level, since the final fit may have rows that these lack
			every := lists.Map(lists.UpTo(p.Levels), func(level int) float64 { return float64(level) })
			bases = append(bases, tensor(levelGroup, []*profile{p}, &Axis{Input: p.Input, Values: every}))
		} else if p.codes != nil {
			bases = append(bases, tensor(levelGroup, []*profile{p}, &Axis{Input: p.Input, Values: p.codes}))
		}
	}
	return bases
}

func (l *learner) possibleCurves() (bases []*basis) {
	const manyRows = 15_000
	knots := 32
	if l.rows.rows >= manyRows {
		knots *= 2
	}
	for _, p := range l.profiles {
		if p.Kind != Category && !p.isStraight() && (len(p.distinct) > 2 || p.cycle != "") {
			bases = append(bases, tensor(curveGroup, []*profile{p}, p.axis(knots)))
		}
		if p.mayHoldCodes() {
			bases = append(bases, tensor(codeGroup, []*profile{p}, p.levels(len(p.distinct))))
		}
	}
	return bases
}

// strongest returns the columns that may join pairs. Of many, it keeps those whose own effects are largest.
func (l *learner) strongest(f *fit) []*profile {
	const most = 30
	strength := map[int]float64{}
	for _, t := range f.terms {
		for _, c := range t.columns {
			strength[c] += kernel.Dot(t.coef, t.coef) / max(t.freedom, 1)
		}
	}
	profiles := lists.Filter(l.profiles, func(p *profile) bool { return !p.isStraight() && p.Direction == Free })
	slices.SortStableFunc(profiles, func(a, b *profile) int { return cmp.Compare(strength[b.index], strength[a.index]) })
	return profiles[:min(len(profiles), most)]
}

// A Stage is a step from a model to a richer one.
type Stage string

// The stages, in their order.
const (
	WithLines  Stage = "lines"
	WithCurves Stage = "curves"
	WithPairs  Stage = "pairs"
	WithWords  Stage = "words"
)

// A step is a stage. It may have a variance for the words' coefficients, or one from which to fit the lines again.
type step struct {
	stage    Stage
	variance float64
}

// take returns the fit after a step, which is f itself if that finds nothing to add.
func (l *learner) take(ctx context.Context, s step, f *fit) (*fit, error) {
	const alike, apart = 1e3, 2 // degrees of freedom by which a term's variance is shrunk towards its group's
	next := f.with()
	switch {
	case s.stage == WithWords:
		next.addWords(l.words, s.variance)
		return next, nil
	case s.stage == WithLines && s.variance > 0:
		next = f.withLineVariance(s.variance)
		return next, next.improve(ctx, alike)
	case s.stage == WithLines:
		next = f.with(l.lines()...)
		l.rows.load(ctx, basesOf(next.terms))
		if err := next.improve(ctx, alike); err != nil || !next.followTails(ctx) {
			return next, err
		}
		return next, next.improve(ctx, alike)
	}
	err := next.addCurves(ctx, l.curves)
	if err == nil && s.stage == WithPairs {
		err = next.addPairs(ctx, l.strongest(f))
	}
	if err != nil || len(next.terms) == len(f.terms) {
		return f, err
	}
	return next, next.improve(ctx, apart)
}

// addCurves adds those of the bases that the residuals show to be worth a term.
func (f *fit) addCurves(ctx context.Context, bases []*basis) error {
	bases = lists.Filter(bases, func(b *basis) bool { return !slices.Contains(basesOf(f.terms), b) })
	f.frame.load(ctx, bases)
	tried, errs := make([]trial, len(bases)), make([]error, len(bases))
	kernel.Parallel(ctx, len(bases), func(at int) { tried[at], errs[at] = f.try(ctx, bases[at]) })
	for _, t := range tried {
		if t.gain > leastGain {
			f.terms = append(f.terms, t.term)
		}
	}
	return cmp.Or(errs...)
}
