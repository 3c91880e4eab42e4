package mpi_test

import (
	"fmt"
	"log"
	"time"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/cluster/mpi"
)

// Under mpirun, every process runs this. The group can go in the options of nadir.Fit.
func Example() {
	var ranks *cluster.Group // one process by itself
	if _, size := cluster.Launched(); size > 1 {
		world, err := mpi.Join()
		if err != nil {
			log.Fatal(err)
		}
		defer world.Leave(time.Minute)
		ranks = cluster.New(world)
	}
	fmt.Println(ranks.Count(1) == ranks.Size())
	// Output: true
}
