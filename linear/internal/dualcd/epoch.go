package dualcd

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// epoch visits every row. Long rows that are nearly alike undo each other's steps
// and converge last, so it spends up to as much again on the few that moved most for their cost.
func (d *dual) epoch(ctx context.Context, rng *rand.Rand) {
	d.recenter()
	moved, cost := d.visit(ctx, d.shuffled(rng))
	// The rows' gains were taken all through the epoch, and the gap has gone on falling.
	if d.likelyGap = 1.5 * moved; len(d.gains) > 0 && moved < d.gains[len(d.gains)-1] {
		d.likelyGap *= math.Sqrt(moved / d.gains[len(d.gains)-1])
	}
	d.gains = append(d.gains, moved)
	var slowest []int
	rest := moved
	for row, own := range d.moved {
		if own*cost > 8*moved*d.cost[row] {
			slowest, rest = append(slowest, row), rest-own
		}
	}
	// They get more turns for as long as they yield more than the others would.
	for spent := 0.0; ctx.Err() == nil && spent < cost && slowest != nil; {
		rng.Shuffle(len(slowest), func(a, b int) { slowest[a], slowest[b] = slowest[b], slowest[a] })
		again, price := d.visit(ctx, slices.Values(slowest))
		if again*cost <= 4*rest*price {
			break
		}
		spent += price
	}
}

// shuffled yields every row, in runs of neighbours, which memory serves twice as
// fast as single rows. There are always enough runs to mix sorted data well.
func (d *dual) shuffled(rng *rand.Rand) iter.Seq[int] {
	const runs, longest = 8192, 64
	n := d.Design.Rows()
	length := min(n/runs+1, longest)
	return func(yield func(int) bool) {
		for _, run := range rng.Perm((n + length - 1) / length) {
			first, end := run*length, min((run+1)*length, n)
			d.expect(first, end)
			for row := first; row < end; row++ {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// expect fetches at once what is kept for a run of rows.
func (d *dual) expect(first, end int) {
	for _, values := range [...][]float64{d.Weights, d.lengths, d.moved, d.cost, d.Loss.Rows().Y} {
		kernel.Touch(values[first:end])
	}
	kernel.Touch(d.slopes.Data[first*d.Outputs : end*d.Outputs])
	kernel.Touch(d.scores.Data[first*d.Outputs : end*d.Outputs])
	d.rows.Expect(first, end)
}

// overRelaxation lengthens each step, which is safe below 2. On eight fits of real text (news20, sector, banking77
// and SMS spam) it saved up to a sixth of the time, and 4% on average.
const overRelaxation = 1.3

// visit takes a step on each of some rows.
func (d *dual) visit(ctx context.Context, rows iter.Seq[int]) (moved, cost float64) {
	z, change := make([]float64, d.Outputs), make([]float64, d.Outputs)
	turns := 0
	for row := range rows {
		if turns++; turns%256 == 0 && ctx.Err() != nil {
			break
		}
		const proxCost = 30 // as much as so many values
		d.cost[row] = float64(d.rows.Load(row, z, &d.coef) + proxCost)
		weight, at := d.Weights[row], row*len(z)
		slope, score, intercept, change := d.slopes.Data[at:][:len(z)], d.scores.Data[at:][:len(z)], d.intercept[:len(z)], change[:len(z)]
		for k := range z {
			z[k], change[k] = z[k]+intercept[k], slope[k]
		}
		tau := weight * (d.lengths[row] + d.interceptStep) // how far a change in the slope moves the row's own score
		d.prox(row, z, slope, tau/overRelaxation)
		gain, pull := 0.0, weight*d.interceptStep
		for k, next := range z {
			step := change[k] - slope[k]
			gain += step*step*tau + math.Abs(step*(score[k]-next))
			change[k], intercept[k], score[k] = step, intercept[k]+pull*step, next
		}
		if gain != 0 {
			d.rows.Add(&d.coef, weight, change)
		}
		d.moved[row] = weight * gain
		moved, cost = moved+d.moved[row], cost+d.cost[row]
	}
	d.rows.Charge(turns)
	return moved, cost
}

// recenter makes the intercepts their own centre, from which the slopes' sum pulls them anew.
func (d *dual) recenter() {
	sum := kernel.NewMat[float64](d.Outputs, 1)
	kernel.AddMulT(sum, d.slopes, kernel.Wrap(len(d.Weights), 1, d.Weights))
	kernel.Axpy(-d.interceptStep, sum.Data, d.intercept)
}
