package nadir

// LimitGathering lowers the most rows whose targets every rank may hold, until undo is called.
func LimitGathering(rows int) (undo func()) {
	before := mostGathered
	mostGathered = rows
	return func() { mostGathered = before }
}

// StoppedBy returns the targets of the rows that stopped a network's training.
func StoppedBy(m *Model) []float64 { return m.stoppedBy.Y }
