// Package mpi connects the processes that mpirun or srun started.
//
// It is Nadir's only use of cgo, and is compiled with the build tag mpi:
//
//	go build -tags mpi ./cmd/nadir                  # the MPI that pkg-config knows as "mpi"
//	CC=mpicc go build -tags mpi,mpicc ./cmd/nadir   # any other, by its compiler wrapper
//
// Without the tag, [Join] returns [ErrNotBuilt].
package mpi

import (
	"errors"
	"time"

	"github.com/nadir/nadir/cluster"
)

// ErrNotBuilt is the error of a program that was built without MPI.
var ErrNotBuilt = errors.New("this program was built without MPI")

// A World is all the processes of a job. If MPI fails, it ends the job.
type World interface {
	cluster.Communicator
	// Leave waits for the others to leave too, and reports whether they did so
	// in time. If they did not, a process that exits takes the job with it.
	Leave(patience time.Duration) bool
}

// Join enters the job. A process can do so once.
func Join() (World, error) { return join() }
