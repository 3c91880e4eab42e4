package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/cluster/mpi"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// aloneVariable lets a launcher start copies that have nothing to do with each other.
const aloneVariable = "NADIR_ALONE"

// A job is the processes that run a command together. Only this file calls their collective operations.
// The zero job is one process by itself.
type job struct {
	ranks     *cluster.Group
	redundant bool // the command cannot share its work, and rank 0 is already doing it
}

func (j job) alone() bool { return j.ranks == nil }

// launch runs the command, as one rank of a job if mpirun or srun started it.
func launch(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	rank, size := cluster.Launched()
	if size == 1 || os.Getenv(aloneVariable) != "" {
		return newApp(job{}, stdout, stderr).execute(ctx, args)
	}
	// Joining would wait for ever in a shell that srun started, whose commands all inherit rank 0.
	if !sharesWork(args) {
		return newApp(job{redundant: rank > 0}, stdout, stderr).execute(ctx, args)
	}
	world, err := join(size)
	if err != nil && rank == 0 {
		newConsole(stdout, stderr).note("%v", err)
		return exitRefused
	} else if err != nil {
		time.Sleep(time.Second) // the first to exit ends the job, and rank 0 has yet to say why
		return exitRefused
	}
	var notes bytes.Buffer // of a rank other than 0, which are shown only if it fails alone
	j := job{ranks: cluster.New(world)}
	a := newApp(j, stdout, stderr)
	if world.Rank() > 0 {
		a = newApp(j, io.Discard, &notes)
	}
	status, timeout := a.execute(ctx, args), time.Duration(math.MaxInt64)
	if status == exitRefused { // ranks agree on their failures, but one that failed alone must not leave the rest waiting
		timeout = 10 * time.Second
	}
	if !world.Leave(timeout) && notes.Len() > 0 {
		_, _ = fmt.Fprintf(stderr, "rank %d: %s", world.Rank(), &notes) // there is nowhere to report a failure
	}
	return status
}

// sharesWork reports whether a command line asks for work that ranks can share.
func sharesWork(args []string) bool {
	command, rest, err := newApp(job{}, io.Discard, io.Discard).rootCommand().Find(args)
	if err != nil || command.Name() != "fit" && command.Name() != "cv" {
		return false
	}
	command.InitDefaultHelpFlag()
	_ = command.ParseFlags(rest) // a fault is reported once the job has been joined, so by one rank
	return !command.Flags().Changed("help")
}

// errRedundant refuses work that every rank would repeat.
func errRedundant(command *cobra.Command) error {
	return fmt.Errorf("only fit and cv work across ranks; run %s as one process, or set %s=1 for separate copies",
		command.Name(), aloneVariable)
}

// join enters a job that the launcher says has so many ranks.
func join(size int) (mpi.World, error) {
	world, err := mpi.Join()
	switch {
	case errors.Is(err, mpi.ErrNotBuilt):
		return nil, fmt.Errorf("this build has no MPI, so each of the %d ranks would do all the work by itself.\n"+
			"Install MPI (on Debian: apt install libopenmpi-dev pkg-config), and in Nadir's source run: go build -tags mpi ./cmd/nadir\n"+
			"To fit in one process, or to run separate copies, set %s=1", size, aloneVariable)
	case err == nil && world.Size() != size:
		return nil, fmt.Errorf("%d ranks were started, and MPI finds %d; "+
			"use the mpirun of the MPI that nadir was built with, or give srun the right --mpi", size, world.Size())
	}
	return world, err
}

// checkAlike refuses a job whose ranks would not take the same steps.
func (j job) checkAlike(args []string) error {
	for _, fact := range []struct{ what, mine, remedy string }{
		{"command line", fmt.Sprintf("%q", args), "give all the same"},
		{"build", version(), "give all the same"},
		{"vector instructions", kernel.Tier(), "they round differently, so use machines that are alike, or GODEBUG=cpu.avx512f=off"},
	} {
		all := j.ranks.Gather([]byte(fact.mine))
		if rank := slices.IndexFunc(all, func(theirs []byte) bool { return !bytes.Equal(theirs, all[0]) }); rank >= 0 {
			return fmt.Errorf("ranks 0 and %d differ in their %s: %s against %s; %s", rank, fact.what, all[0], all[rank], fact.remedy)
		}
	}
	return nil
}

// prepareOnce runs the checks of files on rank 0, which alone need see them, and sends the others their error
// or the model to start from.
func (j job) prepareOnce(o *nadir.Options, prepare func() error) (err error) {
	if j.ranks.Rank() == 0 {
		err = prepare()
	}
	if err = j.ranks.Agree(err); err != nil || !j.ranks.Any(!j.alone() && o.Init != nil) {
		return err
	}
	var text bytes.Buffer
	if o.Init != nil {
		err = o.Init.Write(&text)
	}
	if err = j.ranks.Agree(err); err == nil {
		o.Init, err = nadir.Read(bytes.NewReader(j.ranks.Gather(text.Bytes())[0]))
	}
	return err
}

// read returns this rank's share of the named files, and of those that patterns match.
func (j job) read(ctx context.Context, names []string, o read.Options) (*table.Table, error) {
	paths, err := read.Expand(names...)
	if err == nil {
		err = checkRoom(ctx, paths, j.ranks.Size())
	}
	if err := j.ranks.Agree(err); err != nil {
		return nil, err
	}
	if j.alone() {
		return readWithinRoom(ctx, paths, o)
	}
	gather := func(_ context.Context, mine []byte) ([][]byte, error) { return j.ranks.Gather(mine), nil }
	return read.Share(ctx, paths, o, j.ranks.Rank(), j.ranks.Size(), gather)
}

// fit sets the options' ranks. Only rank 0 gets the model, since it alone writes.
func (j job) fit(ctx context.Context, data *table.Table, o *nadir.Options) (*nadir.Model, error) {
	o.Ranks = j.ranks
	model, err := nadir.Fit(ctx, data, *o)
	if j.ranks.Rank() > 0 {
		return nil, err
	}
	return model, err
}

func (j job) crossValidate(ctx context.Context, data *table.Table, o nadir.Options) (*nadir.CrossValidation, error) {
	o.Ranks = j.ranks
	work := func() (*nadir.CrossValidation, error) { return nadir.CrossValidate(ctx, data, o) }
	if j.alone() {
		return abandonable(ctx, work)
	}
	return work() // ranks must stop together
}

// traffic is the size of a job, and what rank 0 handed to MPI.
type traffic struct {
	Count int `json:"count"`
	cluster.Traffic
}

// traffic is nil for a single process.
func (j job) traffic() *traffic {
	if j.alone() {
		return nil
	}
	return &traffic{j.ranks.Size(), j.ranks.Traffic()}
}

func describeTraffic(p *page, t *traffic) {
	if t != nil {
		p.linef("Fitted across %d ranks, with %s MB from each in %s.",
			t.Count, twoDigits(float64(t.Bytes)/1e6), count(t.Sums+t.Gathers, "exchange"))
	}
}
