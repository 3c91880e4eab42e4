// Package validate estimates how well a learner does on rows it has not seen,
// and chooses its penalty by that. It knows no model: a learner is a function.
package validate

import (
	"fmt"
	"math/rand/v2"
)

// A Split is the rows to learn from and the rows to score, each in increasing order.
type Split struct{ Train, Test []int }

// KFold deals rows into k folds at random, so that each fold has its share of
// every stratum. strata[i] is row i's stratum, a small number such as its class;
// all zeros give plain K-fold.
//
// A row that is alone in its stratum is never held out, so every training set
// has every stratum. If fewer than k rows can be held out, each makes a fold.
func KFold(strata []int, k int, seed uint64) ([]Split, error) {
	if k < 2 {
		return nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", k)
	}
	var members [][]int
	for row, stratum := range strata {
		if stratum < 0 {
			return nil, fmt.Errorf("row %d is in stratum %d, and strata count up from 0", row, stratum)
		}
		for len(members) <= stratum {
			members = append(members, nil)
		}
		members[stratum] = append(members[stratum], row)
	}

	const never = -1
	rng, foldOf, dealt := rand.New(rand.NewPCG(seed, 0)), make([]int, len(strata)), 0
	for _, rows := range members {
		if len(rows) == 1 {
			foldOf[rows[0]] = never
			continue
		}
		for _, turn := range rng.Perm(len(rows)) {
			foldOf[rows[turn]] = dealt % k
			dealt++
		}
	}
	if dealt == 0 {
		return nil, fmt.Errorf("none of the %d rows can be held out for cross-validation", len(strata))
	}

	splits := make([]Split, min(k, dealt))
	for fold := range splits {
		split := &splits[fold]
		for row, own := range foldOf {
			if own == fold {
				split.Test = append(split.Test, row)
			} else {
				split.Train = append(split.Train, row)
			}
		}
	}
	return splits, nil
}
