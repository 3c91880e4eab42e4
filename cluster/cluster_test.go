package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/cluster"
)

func run(t *testing.T, ranks int, job func(g *cluster.Group)) {
	t.Helper()
	if err := cluster.Run(ranks, func(g *cluster.Group) error { job(g); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestCollectives(t *testing.T) {
	shares := [][]float64{{1, 7}, {}, {7, -2, 3}, {0}}
	run(t, 4, func(g *cluster.Group) {
		rank := g.Rank()
		a, b := []float64{1, float64(rank)}, []float64{0.5}
		if g.Sum(a, nil, b); !slices.Equal(a, []float64{4, 6}) || b[0] != 2 || g.Traffic() != (cluster.Traffic{Sums: 1, Bytes: 32}) {
			t.Errorf("the sums are %v and %v, by %+v", a, b, g.Traffic())
		}
		if all := cluster.Concat(g, shares[rank]); !slices.Equal(all, slices.Concat(shares...)) {
			t.Errorf("all the values are %v", all)
		}
		if largest, at := g.Max(shares[rank]), g.ArgMax(shares[rank]); largest != 7 || at != []int{1, -1, -1, -1}[rank] {
			t.Errorf("on rank %d the largest is %v, at %d", rank, largest, at)
		}
		if some, none := g.Any(rank == 2), g.Any(false); !some || none || !math.IsInf(g.Max(nil), -1) {
			t.Errorf("Any gave %v and %v", some, none)
		}
		share := g.Share(len(shares[rank]))
		if own := share.Own([]int{5, 1, 4, 2}); share.Total != 6 || !slices.Equal(own, [][]int{{1}, {}, {2, 0}, {0}}[rank]) {
			t.Errorf("rank %d holds %v of %+v", rank, own, share)
		}
	})
}

func TestOneRankIsNil(t *testing.T) {
	own := errors.New("its own")
	run(t, 1, func(g *cluster.Group) {
		if g != nil || g.Size() != 1 || g.Total(3) != 3 || g.ArgMax([]float64{1, 2}) != 1 || !errors.Is(g.Agree(own), own) {
			t.Error("a nil group changed something")
		}
	})
}

func TestAFailureIsEveryonesAndCanBeRestated(t *testing.T) {
	bad := errors.New("row 0 is bad")
	run(t, 3, func(g *cluster.Group) {
		if err := g.Agree(nil); err != nil {
			t.Error(err)
		}
		err := g.Agree([]error{nil, bad, errors.New("so is row 5")}[g.Rank()])
		if err.Error() != bad.Error() || errors.Is(err, bad) != (g.Rank() == 1) {
			t.Errorf("rank %d has %v", g.Rank(), err)
		}
		if err = fmt.Errorf("fitting: %w", err); errors.Is(err, bad) {
			err = errors.New("line 12 is bad")
		}
		if err = g.Agree(err); err.Error() != "line 12 is bad" {
			t.Errorf("rank %d has %v", g.Rank(), err)
		}
	})
}

func TestAContextEndsOnAllRanksAtOnce(t *testing.T) {
	run(t, 3, func(g *cluster.Group) {
		own, cancel := context.WithCancel(t.Context())
		defer cancel()
		outer, stop := g.Watch(own)
		defer stop()
		ctx, stopInner := g.Watch(outer)
		defer stopInner()
		sums := 0
		for ; ctx.Err() == nil; sums++ {
			if g.Rank() == 1 && sums == 4 {
				cancel()
			}
			g.Total(1)
		}
		if sums != 5 || outer.Err() == nil {
			t.Errorf("rank %d stopped after %d sums", g.Rank(), sums)
		}
	})
}

func TestRanksOutOfStepDoNotHang(t *testing.T) {
	for want, stray := range map[string]func(*cluster.Group) error{
		"a sum with 3": func(g *cluster.Group) error { g.Sum(make([]float64, 2)); return nil },
		"a gather":     func(g *cluster.Group) error { return g.Agree(nil) },
		"gave up":      func(*cluster.Group) error { return errors.New("gave up") },
	} {
		err := cluster.Run(3, func(g *cluster.Group) error {
			if g.Rank() == 2 {
				return stray(g)
			}
			g.Total(1)
			return nil
		})
		if !errors.Is(err, cluster.ErrOutOfStep) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLaunched(t *testing.T) {
	t.Setenv("SLURM_PROCID", "0") // as in a job whose script calls mpirun
	t.Setenv("SLURM_STEP_NUM_TASKS", "1")
	t.Setenv("PMI_RANK", "2")
	t.Setenv("PMI_SIZE", "4")
	if rank, size := cluster.Launched(); rank != 2 || size != 4 {
		t.Errorf("rank %d of %d", rank, size)
	}
}

func TestAllSendsValuesAndReportsThoseOfAnotherType(t *testing.T) {
	err := cluster.Run(2, func(g *cluster.Group) error {
		if all := cluster.All(g, []string{"a", "b"}[g.Rank():]); fmt.Sprint(all) != "[[a b] [b]]" {
			t.Errorf("rank %d got %v", g.Rank(), all)
		}
		if g.Rank() == 0 {
			cluster.All(g, 1)
		} else {
			cluster.All(g, "one")
		}
		return g.Agree(nil)
	})
	if !errors.Is(err, cluster.ErrOutOfStep) {
		t.Error(err)
	}
}
