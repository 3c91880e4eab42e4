//go:build mpi

package mpi

/*
#cgo !mpicc pkg-config: mpi
#include <mpi.h>

// Handles are pointers in one MPI and integers in another, so they stay on this side.

// The final barrier has a communicator of its own, since a rank that has failed
// enters it while the others may be in another collective call.
static MPI_Comm farewell;
static MPI_Request leaving;

// A goroutine moves from thread to thread, so any thread must be allowed to call, one at a time.
// Even so, the standard wants MPI_Finalize on the thread that calls this, which it names the main thread.
static int start(int *rank, int *size) {
	int provided;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	MPI_Comm_dup(MPI_COMM_WORLD, &farewell);
	return provided >= MPI_THREAD_SERIALIZED;
}

static void sum(double *values, int count) {
	MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void gather(char *all, int *counts, int *offsets) {
	MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, counts, offsets, MPI_BYTE, MPI_COMM_WORLD);
}

static void begin_leaving(void) { MPI_Ibarrier(farewell, &leaving); }

static int all_left(void) {
	int done;
	MPI_Test(&leaving, &done, MPI_STATUS_IGNORE);
	return done;
}
*/
import "C"

import (
	"errors"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

// mostAtOnce keeps a call's bytes within the 32 bits that MPI counts in.
const mostAtOnce = 1 << 27

type world struct {
	rank, size int
	main       thread
}

func join() (World, error) {
	var rank, size, serialized C.int
	main := newThread()
	if main.call(func() { serialized = C.start(&rank, &size) }); serialized == 0 {
		return nil, errors.New("this MPI library cannot be called from more than one thread")
	}
	return world{int(rank), int(size), main}, nil
}

// A thread makes calls on one thread of the system, whichever goroutine asks.
type thread chan func()

func newThread() thread {
	t := make(thread)
	go func() {
		runtime.LockOSThread()
		for call := range t {
			call()
		}
	}()
	return t
}

func (t thread) call(f func()) {
	done := make(chan struct{})
	t <- func() {
		defer close(done)
		f()
	}
	<-done
}

func (w world) Rank() int { return w.rank }

func (w world) Size() int { return w.size }

func (world) Sum(values []float64) {
	for part := range slices.Chunk(values, mostAtOnce) {
		C.sum((*C.double)(&part[0]), C.int(len(part)))
	}
}

func (w world) Gather(mine []byte) [][]byte {
	lengths := make([]float64, w.size)
	lengths[w.rank] = float64(len(mine))
	w.Sum(lengths)
	all, counts, offsets := make([][]byte, w.size), make([]C.int, w.size), make([]C.int, w.size)
	for sent, step := 0, mostAtOnce/w.size; sent < int(slices.Max(lengths)); sent += step {
		var total C.int
		for rank, length := range lengths {
			counts[rank], offsets[rank] = C.int(min(max(int(length)-sent, 0), step)), total
			total += counts[rank]
		}
		joined := make([]byte, total)
		copy(joined[offsets[w.rank]:][:counts[w.rank]], mine[min(sent, len(mine)):])
		C.gather((*C.char)(unsafe.Pointer(&joined[0])), &counts[0], &offsets[0])
		for rank := range all {
			all[rank] = append(all[rank], joined[offsets[rank]:][:counts[rank]]...)
		}
	}
	return all
}

func (w world) Leave(patience time.Duration) bool {
	C.begin_leaving()
	for began := time.Now(); C.all_left() == 0; time.Sleep(200 * time.Microsecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	w.main.call(func() { C.MPI_Finalize() })
	return true
}
