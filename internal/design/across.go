package design

import (
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/matrix"
)

// A layout is what steers a design's users, and so has to be the same on every
// rank, however each stores its own share.
type layout struct {
	sparse bool
	perRow float64 // the mean number of values stored in a row
}

// across is [New] for one rank's share of the rows. Every sum over them is then over all the ranks'.
func across(ranks *cluster.Group, x matrix.Matrix, t Transform) *Design {
	d := New(x, t)
	if ranks != nil {
		d.share = ranks.Share(d.Rows())
		d.sparse = ranks.Any(d.sparse)
		d.perRow = ranks.Total(d.perRow*float64(d.Rows())) / float64(max(d.AllRows(), 1))
	}
	return d
}

// Share places this rank's rows among all the ranks'.
func (d *Design) Share() cluster.Share { return d.share }

// Ranks returns the group that shares the rows, which is nil if one process has them all.
func (d *Design) Ranks() *cluster.Group { return d.share.Ranks }

// AllRows returns the number of rows on all the ranks. Choices go by it, so that every rank makes the same.
func (d *Design) AllRows() int { return d.share.Total }

// lookAt visits this rank's part of so many rows, evenly spaced among them all.
func lookAt(x matrix.Matrix, share cluster.Share, looks int, visit func(j int, value float64)) {
	for look := range looks {
		if row, held := share.Find(look * share.Total / looks); held {
			x.Row(row, visit)
		}
	}
}
