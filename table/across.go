package table

import (
	"context"

	"github.com/nadir/nadir/cluster"
)

// Across is [Table.WithRanks] for ranks that exchange bytes through gather, which must not fail.
func (t *Table) Across(_ context.Context, gather func(context.Context, []byte) ([][]byte, error)) *Table {
	return t.WithRanks(cluster.New(gatherOnly{gather: gather}))
}

// gatherOnly is enough for a table, which takes no sums and never asks which rank it is on.
type gatherOnly struct {
	cluster.Communicator
	gather func(context.Context, []byte) ([][]byte, error)
}

func (gatherOnly) Rank() int { return 0 }

func (gatherOnly) Size() int { return 0 }

func (g gatherOnly) Gather(mine []byte) [][]byte {
	all, _ := g.gather(context.Background(), mine)
	return all
}
