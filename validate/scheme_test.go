package validate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/validate"
)

func splitAs(t *testing.T, text string, rows validate.Rows) []validate.Split {
	t.Helper()
	scheme, err := validate.ParseScheme(text)
	if err != nil {
		t.Fatal(err)
	}
	splits, err := scheme.Split(rows)
	if err != nil {
		t.Fatal(err)
	}
	return splits
}

func randomRows(seed uint64) validate.Rows {
	rng := rand.New(rand.NewPCG(seed, 2))
	r := validate.Rows{Count: 20 + rng.IntN(20), Seed: seed}
	for row := range r.Count {
		r.Strata, r.Groups = append(r.Strata, min(int(rng.ExpFloat64()), 2)), append(r.Groups, max(row%5, rng.IntN(9)))
	}
	return r
}

func TestNoSchemeTrainsOnWhatItScores(t *testing.T) {
	for seed := range uint64(30) {
		rows := randomRows(seed)
		for text, count := range map[string]int{
			"kfold": 10, "plain:3": 3, "holdout": 1, "shuffle:7:0.5": 7, "time:4": 4, "group:g:3": 3, "leave-out:2": rows.Count * (rows.Count - 1) / 2,
		} {
			splits := splitAs(t, text, rows)
			if len(splits) != count || !reflect.DeepEqual(splits, splitAs(t, text, rows)) {
				t.Fatalf("%s made %d splits, or others the second time", text, len(splits))
			}
			for _, s := range splits {
				all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Train, s.Test))))
				if len(all) != len(s.Train)+len(s.Test) || min(len(s.Train), len(s.Test)) == 0 || !slices.IsSorted(s.Train) || !slices.IsSorted(s.Test) {
					t.Fatalf("%s: %v", text, s)
				}
			}
		}
	}
}

func TestAGroupIsHeldOutWholeAndOnce(t *testing.T) {
	for seed := range uint64(30) {
		rows, foldOf, held := randomRows(seed), map[int]int{}, 0
		for fold, split := range splitAs(t, "group:g:3", rows) {
			for _, row := range split.Test {
				if before, seen := foldOf[rows.Groups[row]]; seen && before != fold {
					t.Fatalf("group %d is in two folds", rows.Groups[row])
				}
				foldOf[rows.Groups[row]], held = fold, held+1
			}
		}
		if held != rows.Count {
			t.Fatalf("%d of %d rows were held out", held, rows.Count)
		}
	}
}

func TestHoldingOutTakesItsShareOfEveryStratum(t *testing.T) {
	rows := validate.Rows{Count: 100, Strata: slices.Concat(make([]int, 83), slices.Repeat([]int{1}, 16), []int{2})}
	for _, split := range splitAs(t, "shuffle:20", rows) {
		held := make([]float64, 3)
		for _, row := range split.Test {
			held[rows.Strata[row]]++
		}
		if math.Abs(held[0]-24.9) > 1.5 || math.Abs(held[1]-4.8) > 1.5 || held[2] != 0 || math.Abs(held[0]+held[1]-30) > 1 {
			t.Fatalf("held out %v", held)
		}
	}
}

func TestSmallSchemesByHand(t *testing.T) {
	for text, want := range map[string]string{
		"time:2":      "[{[0 1] [2]} {[0 1 2] [3]}]",
		"time:9":      "[{[0] [1]} {[0 1] [2]} {[0 1 2] [3]}]",
		"leave-out:2": "[{[2 3] [0 1]} {[1 3] [0 2]} {[1 2] [0 3]} {[0 3] [1 2]} {[0 2] [1 3]} {[0 1] [2 3]}]",
	} {
		if got := fmt.Sprint(splitAs(t, text, validate.Rows{Count: 4})); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRowsOfOneTimeStayTogether(t *testing.T) {
	rows := validate.Rows{Count: 8, Times: []float64{5, 1, 1, 1, 1, 1, 3, 3}}
	for text, want := range map[string]string{
		"time:1": "[{[1 2 3 4 5] [0 6 7]}]",
		"time:9": "[{[1 2 3 4 5] [6 7]} {[1 2 3 4 5 6 7] [0]}]",
	} {
		if got := fmt.Sprint(splitAs(t, text, rows)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestCopiesFollowTheirOriginal(t *testing.T) {
	const want = "[{[1 3 4] [0 2]} {[0 2 3] [1 4]} {[0 1 2 4] [3]}]"
	if got := fmt.Sprint(splitAs(t, "leave-out:1", validate.Rows{Count: 5, Copies: []int{7, 2, 7, 0, 2}})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestImpossibleSchemesAreRefused(t *testing.T) {
	for says, c := range map[string]struct {
		text string
		rows int
	}{
		"161700 splits":       {"leave-out:3", 100},
		"about 2.70e299":      {"leave-out:500", 1000},
		"about 2.05e600":      {"leave-out:1000", 2000},
		"times 10000 rows":    {"leave-out:1", 10_000},
		"4 of 4 rows":         {"leave-out:4", 4},
		"2000000000 splits":   {"shuffle:2000000000", 4},
		"none of the 1 rows":  {"holdout", 1},
		"at least 2 of them":  {"group:g", 5},
		"between 0 and 1":     {"holdout:NaN", 5},
		"kfold:K with K":      {"kfold:1", 5},
		"group:COL:K with K":  {"group::3", 5},
		"is not one of kfold": {"bootstrap", 5},
	} {
		scheme, err := validate.ParseScheme(c.text)
		if err == nil {
			_, err = scheme.Split(validate.Rows{Count: c.rows, Groups: make([]int, c.rows)})
		}
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", c.text, err, says)
		}
	}
}

func TestASchemeReadsAsItIsWritten(t *testing.T) {
	for _, text := range []string{"kfold:3", "plain:2", "holdout:0.25", "shuffle:7:0.1", "leave-out:2", "time:1", "time:a:b:2", "group:a:b:4"} {
		if scheme, err := validate.ParseScheme(text); err != nil || scheme.String() != text {
			t.Errorf("%s became %v: %v", text, scheme, err)
		}
	}
}

func TestOneSplitIsNotCalledCrossValidation(t *testing.T) {
	for want, scheme := range map[string]validate.Scheme{
		"one split of the rows":         {},
		"one split grouped by shop":     {Kind: validate.Grouped, Column: "shop"},
		"one split in the order of day": {Kind: validate.TimeOrdered, Column: "day"},
	} {
		if got := scheme.Describe(1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
