package cluster_test

import (
	"fmt"

	"github.com/nadir/nadir/cluster"
)

func Example() {
	shares := [][]float64{{1, 2, 3}, {}, {10}}
	err := cluster.Run(len(shares), func(ranks *cluster.Group) error {
		sum, mine := 0.0, shares[ranks.Rank()]
		for _, value := range mine {
			sum += value
		}
		mean := ranks.Total(sum) / float64(ranks.Count(len(mine)))
		if ranks.Rank() == 0 {
			fmt.Println(mean)
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// 4
	// <nil>
}
