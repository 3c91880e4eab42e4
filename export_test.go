package nadir

import "github.com/nadir/nadir/internal/dataset"

// LimitGathering lowers the most rows whose targets every rank may hold, until undo is called.
func LimitGathering(rows int) (undo func()) {
	before := dataset.MostGathered
	dataset.MostGathered = rows
	return func() { dataset.MostGathered = before }
}

// StoppedBy returns the targets of the rows that stopped a network's training.
func StoppedBy(m *Model) []float64 { return m.stoppedBy.Y }

// Identity lists the options that a checkpoint is compared by.
func Identity(o Options) map[string]any { return o.identity() }
