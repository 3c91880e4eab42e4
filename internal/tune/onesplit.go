package tune

import (
	"math"

	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/validate"
)

// From oneSplitRows on, one split holds out enough rows to choose by.
const oneSplitRows, heldShare = 5000, 0.2

// splits returns those that choose the penalty, and their [validate.Overlap]. Where one will do, it is the first
// of five folds. Unlike a [holdout.Splitter.Share], that holds out its part of the lone classes, and so does not flatter.
func (s *search) splits(splitter *holdout.Splitter) ([]validate.Split, float64, error) {
	given := s.Folds != 0 || splitter.Scheme != validate.Scheme{} || s.OneStandardError
	if given || s.set.Share.Total < oneSplitRows || !s.foldsAreDear() || s.resumesFolds() {
		return splitter.Folds(s.Folds)
	}
	splits, _, err := splitter.Folds(int(1 / heldShare))
	if err != nil {
		return nil, 0, err
	}
	return splits[:1:1], 0, nil
}

// foldsAreDear is for a fit that its classes give over a million scores or coefficients, and for L1 on large, wide data.
func (s *search) foldsAreDear() bool {
	const manyValues = 1e6
	rows, width, classes := s.set.Share.Total, s.set.Encoding.Len(), len(s.set.Classes)
	return classes > 2 && float64(max(rows, width))*float64(classes) > manyValues ||
		s.Mix > 0 && holdout.Large(s.set) && width > rows
}

// resumesFolds reports whether the journal has work on several folds, as that of the first release may.
func (s *search) resumesFolds() bool {
	saved := s.Journal.State()
	points := saved.Curve.Points
	return len(saved.Folds) > 1 || len(points) > 0 && !math.IsNaN(points[0].Scores[s.metrics[0]].StdErr)
}
