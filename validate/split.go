// Package validate estimates how well a learner does on rows it has not seen,
// and chooses its penalty by that. It knows no model: a learner is a function.
//
// A [Scheme] splits the rows, and [CrossValidate] scores a [Learner] on the
// splits. [Tuned] makes a learner that chooses among others by splitting its own
// training rows, so cross-validating it is nested. A [Path] searches for a penalty.
package validate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A Split is the rows to learn from and the rows to score, each in increasing order.
type Split struct{ Train, Test []int }

// The limits on a scheme. Every split lists its rows, and costs a fit.
const (
	MaxSplits = 100_000
	// MaxListed bounds the splits times the rows, if there are more than 100 splits.
	MaxListed = 50_000_000
)

func checkSize(splits, rows int) error {
	switch {
	case splits > MaxSplits:
		return fmt.Errorf("%d splits are past the limit of %d", splits, MaxSplits)
	case splits > 100 && rows > MaxListed/splits:
		return fmt.Errorf("%d splits times %d rows is past the limit of %d", splits, rows, MaxListed)
	}
	return nil
}

// splitBy holds out the rows whose label is the given one.
func splitBy[Label comparable](labels []Label, held Label) Split {
	all, train, test := make([]int, len(labels)), 0, len(labels)-1
	for row, label := range labels { // with no branch, since no processor could predict it
		all[train], all[test] = row, row
		out := int(kernel.Bit(label == held))
		train, test = train+1-out, test-out
	}
	slices.Reverse(all[train:])
	return Split{Train: all[:train:train], Test: all[train:]}
}

func splitByFold(foldOf []int, folds int) ([]Split, error) {
	if err := checkSize(folds, len(foldOf)); err != nil {
		return nil, err
	}
	splits := make([]Split, folds)
	for fold := range splits {
		splits[fold] = splitBy(foldOf, fold)
	}
	return splits, nil
}

// members lists the rows of each label that some row has, in the labels' order.
func members(labels []int) ([][]int, error) {
	if row := slices.IndexFunc(labels, func(label int) bool { return label < 0 }); row >= 0 {
		return nil, fmt.Errorf("row %d is in stratum or group %d, and they count up from 0", row, labels[row])
	}
	numbers, firsts := renumber(labels)
	sets := make([][]int, len(firsts))
	for row, number := range numbers {
		sets[number] = append(sets[number], row)
	}
	slices.SortFunc(sets, func(a, b []int) int { return cmp.Compare(labels[a[0]], labels[b[0]]) })
	return sets, nil
}

// renumber numbers labels from 0 in the order of their first rows, which it lists.
func renumber(labels []int) (numbers, firsts []int) {
	numbers = make([]int, len(labels))
	moved := map[int]int{} // as a rule they are in that order already, and this stays empty
	for row, label := range labels {
		if label >= 0 && label < len(firsts) && labels[firsts[label]] == label {
			numbers[row] = label
			continue
		}
		number, seen := moved[label]
		if !seen {
			if number, firsts = len(firsts), append(firsts, row); number != label {
				moved[label] = number
			}
		}
		numbers[row] = number
	}
	return numbers, firsts
}

// toDeal is [members] for dealing into k folds.
func toDeal(labels []int, k int) ([][]int, error) {
	if k < 2 {
		return nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", k)
	}
	return members(labels)
}

func errNoneHeldOut(rows int) error {
	return fmt.Errorf("none of the %d rows can be held out for cross-validation", rows)
}

// KFold deals rows into k folds at random, so that each fold has its share of
// every stratum. strata[i] is row i's stratum, such as its class; all zeros give
// plain K-fold.
//
// A row that is alone in its stratum is never held out, so every training set
// has every stratum. If fewer than k rows can be held out, each makes a fold.
func KFold(strata []int, k int, seed uint64) ([]Split, error) {
	sets, err := toDeal(strata, k)
	if err != nil {
		return nil, err
	}
	const never = -1
	rng, foldOf, dealt := rand.New(rand.NewPCG(seed, 0)), make([]int, len(strata)), 0
	for _, rows := range sets {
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
		return nil, errNoneHeldOut(len(strata))
	}
	return splitByFold(foldOf, min(k, dealt))
}

// groupKFold makes k folds that never part the rows of a group. The largest
// groups go first, each to the fold with the fewest rows. If there are fewer
// than k groups, each makes a fold.
func groupKFold(groups []int, k int, seed uint64) ([]Split, error) {
	sets, err := toDeal(groups, k)
	if err != nil {
		return nil, err
	}
	if len(sets) < 2 {
		return nil, fmt.Errorf("holding out groups needs at least 2 of them, not %d", len(sets))
	}
	k = min(k, len(sets))
	if err := checkSize(k, len(groups)); err != nil {
		return nil, err
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(sets), func(a, b int) { sets[a], sets[b] = sets[b], sets[a] })
	slices.SortStableFunc(sets, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	foldOf, sizes := make([]int, len(groups)), make([]int, k)
	for _, rows := range sets {
		fold := slices.Index(sizes, slices.Min(sizes))
		sizes[fold] += len(rows)
		for _, row := range rows {
			foldOf[row] = fold
		}
	}
	return splitByFold(foldOf, k)
}

// shuffle holds out a random fraction of the rows, so many times over. Each
// stratum gives its share, but keeps at least one row for training.
func shuffle(strata []int, times int, fraction float64, seed uint64) ([]Split, error) {
	if times < 1 || !(fraction > 0 && fraction < 1) {
		return nil, fmt.Errorf("cannot hold out %v of the rows %d times: "+
			"the fraction must be between 0 and 1, and the times at least 1", fraction, times)
	}
	sets, err := members(strata)
	if err = cmp.Or(err, checkSize(times, len(strata))); err != nil {
		return nil, err
	}
	if len(sets) == len(strata) {
		return nil, errNoneHeldOut(len(strata))
	}
	rng, splits := rand.New(rand.NewPCG(seed, 0)), make([]Split, times)
	for i := range splits {
		// Rounding the running total, and not each share, keeps the whole right.
		held, seen, taken := make([]bool, len(strata)), 0, 0
		for _, stratum := range rng.Perm(len(sets)) {
			rows := sets[stratum]
			seen += len(rows)
			share := min(max(int(math.Round(fraction*float64(seen))), 1)-taken, len(rows)-1)
			for _, turn := range rng.Perm(len(rows))[:share] {
				held[rows[turn]] = true
			}
			taken += share
		}
		splits[i] = splitBy(held, true)
	}
	return splits, nil
}

// leaveOut holds out every set of p rows in turn, if there are at most [MaxSplits].
func leaveOut(rows, p int) ([]Split, error) {
	if p < 1 || p >= rows {
		return nil, fmt.Errorf("cannot leave out %d of %d rows", p, rows)
	}
	count, text := binomial(rows, p)
	if count > MaxSplits {
		return nil, fmt.Errorf("leaving out %d of %d rows makes %s splits, past the limit of %d", p, rows, text, MaxSplits)
	}
	if err := checkSize(int(count), rows); err != nil {
		return nil, err
	}
	return lists.Map(combin.Combinations(rows, p), func(out []int) Split {
		held := make([]bool, rows)
		for _, row := range out {
			held[row] = true
		}
		return splitBy(held, true)
	}), nil
}

// binomial returns C(n, p), which may overflow, and a way to write it that does not.
func binomial(n, p int) (count float64, text string) {
	count, digits := 1.0, 0.0
	for i := range min(p, n-p) {
		count = count * float64(n-i) / float64(i+1)
		digits += math.Log10(float64(n-i) / float64(i+1))
	}
	if digits < 13 {
		return count, fmt.Sprintf("%.0f", count)
	}
	whole, fraction := math.Modf(digits)
	return count, fmt.Sprintf("about %.2fe%.0f", math.Pow(10, fraction), whole)
}
