package design

import (
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
)

// A layout says where a design's rows are and how they are stored. It steers the design's users, so apart from
// the share it is the same on every rank, however each stores its own rows.
type layout struct {
	share  cluster.Share
	sparse bool
	perRow float64 // the mean number of values stored in a row
}

// Shared is [New] for one rank's share of the rows. Every sum that the design makes is then over all the ranks' rows.
func Shared(ranks *cluster.Group, x matrix.Matrix, t Transform) *Design {
	d := New(x, t)
	if ranks != nil {
		d.share = ranks.Share(d.Rows())
		d.sparse = ranks.Any(d.sparse)
		d.perRow = ranks.Total(d.perRow*float64(d.Rows())) / float64(max(d.AllRows(), 1))
	}
	return d
}

// Local reports whether this process holds every row, as a method needs if it takes a row or a column at a time.
func (d *Design) Local() bool { return d.share.Ranks == nil }

// AllRows returns the number of rows on all the ranks. Choices go by it, so that every rank makes the same.
func (d *Design) AllRows() int { return d.share.Total }

// Own returns the places of those rows that this rank holds, given their numbers among all the rows.
func (d *Design) Own(rows []int) []int { return d.share.Own(rows) }

// Uniform returns a random number in [0, 1) for one of this rank's rows. It depends on the row's number among all the
// rows, and not on which rank or goroutine asks. It is SplitMix64's finaliser.
func (d *Design) Uniform(seed uint64, row int) float64 {
	z := seed + uint64(d.share.First+row+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64(int64((z^z>>31)>>11)) / (1 << 53)
}

// AllReduce completes sums over this rank's rows, by adding the other ranks' to them.
func (d *Design) AllReduce(sums ...[]float64) { d.share.Ranks.Sum(sums...) }

// Any reports whether something holds on any rank.
func (d *Design) Any(holds bool) bool { return d.share.Ranks.Any(holds) }

// Agree returns an error on every rank if any has one.
func (d *Design) Agree(err error) error { return d.share.Ranks.Agree(err) }

// Largest returns the greatest of the ranks' values.
func (d *Design) Largest(own float64) float64 { return d.share.Ranks.Max([]float64{own}) }

// total is [Design.AllReduce] for one sum.
func (d *Design) total(sum float64) float64 { return d.share.Ranks.Total(sum) }

// allGather returns every rank's values, in the ranks' order.
func allGather[T int | float64](d *Design, own []T) []T { return cluster.Concat(d.share.Ranks, own) }

// argMax returns the place of the largest of all the ranks' values, or −1 on the ranks that do not hold it.
func (d *Design) argMax(values []float64) int { return d.share.Ranks.ArgMax(values) }

// Select returns some of the rows, at a cost in proportion to their number. Reading them counts towards d's passes.
// They are numbered among all the ranks' rows, and each rank keeps its own.
func (d *Design) Select(rows []int) *Design {
	own := d.Own(rows)
	part := &Design{
		Transform: d.Transform, layout: d.layout, base: d.base, store: d.store,
		rows: kernel.Pick(d.rows, own), cols: d.cols, whole: d.owner(),
	}
	part.share = cluster.Share{Ranks: d.share.Ranks, Rows: len(own), Total: len(rows)}
	for _, row := range rows {
		if row < d.share.First {
			part.share.First++
		}
	}
	return part
}

// lookAt visits the stored values of this rank's part of so many rows, evenly spaced among them all.
func (d *Design) lookAt(looks int, visit func(j int, value float64)) {
	for look := range looks {
		if row, held := d.share.Find(look * d.AllRows() / looks); held {
			d.storedRow(row, visit)
		}
	}
}
