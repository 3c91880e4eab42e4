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
)

// aloneVariable lets a launcher start copies that have nothing to do with each other.
const aloneVariable = "NADIR_ALONE"

// launch runs the command, as one rank of a job if mpirun or srun started it.
func launch(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	rank, size := cluster.Launched()
	if size == 1 || os.Getenv(aloneVariable) != "" {
		return newApp(nil, stdout, stderr).run(ctx, args)
	}
	// Joining would wait for ever in a shell that srun started, whose commands all inherit rank 0.
	if !sharesWork(args) {
		a := newApp(nil, stdout, stderr)
		a.spare = rank > 0
		return a.run(ctx, args)
	}
	world, err := join(size)
	if err != nil && rank == 0 {
		newApp(nil, stdout, stderr).note("%v", err)
		return exitRefused
	} else if err != nil {
		time.Sleep(time.Second) // the first to exit ends the job, and rank 0 has yet to say why
		return exitRefused
	}
	var unsaid bytes.Buffer
	a := newApp(cluster.New(world), stdout, stderr)
	if world.Rank() > 0 {
		a = newApp(a.ranks, io.Discard, &unsaid)
	}
	status, patience := a.run(ctx, args), time.Duration(math.MaxInt64)
	if status == exitRefused { // ranks agree on their failures, but one that failed alone must not leave the rest waiting
		patience = 10 * time.Second
	}
	if !world.Leave(patience) && unsaid.Len() > 0 {
		_, _ = fmt.Fprintf(stderr, "rank %d: %s", world.Rank(), &unsaid) // there is nowhere to report a failure
	}
	return status
}

// sharesWork reports whether a command line asks for work that ranks can share.
func sharesWork(args []string) bool {
	command, rest, err := newApp(nil, io.Discard, io.Discard).rootCommand().Find(args)
	if err != nil || command.Name() != "fit" && command.Name() != "cv" {
		return false
	}
	command.InitDefaultHelpFlag()
	_ = command.ParseFlags(rest) // a fault is reported once the job has been joined, so by one rank
	return !command.Flags().Changed("help")
}

// errSpare refuses work that every rank would repeat.
func errSpare(command *cobra.Command) error {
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
		return nil, fmt.Errorf("%d ranks were started, and MPI finds %d; use the mpirun of the MPI that nadir was built with, or give srun the right --mpi", size, world.Size())
	}
	return world, err
}

// checkAlike refuses a job whose ranks would not take the same steps.
func (a *app) checkAlike(args []string) error {
	for _, fact := range []struct{ what, mine, remedy string }{
		{"command line", fmt.Sprintf("%q", args), "give all the same"},
		{"build", version(), "give all the same"},
		{"vector instructions", kernel.Tier(), "they round differently, so use machines that are alike, or GODEBUG=cpu.avx512f=off"},
	} {
		all := a.ranks.Gather([]byte(fact.mine))
		if rank := slices.IndexFunc(all, func(theirs []byte) bool { return !bytes.Equal(theirs, all[0]) }); rank >= 0 {
			return fmt.Errorf("ranks 0 and %d differ in their %s: %s against %s; %s", rank, fact.what, all[0], all[rank], fact.remedy)
		}
	}
	return nil
}

// prepareOnRankZero runs the checks that concern files, which only rank 0 need see, and tells the others what came of them.
func (a *app) prepareOnRankZero(o *nadir.Options, prepare func() error) (err error) {
	if a.ranks.Rank() == 0 {
		err = prepare()
	}
	if err = a.ranks.Agree(err); err != nil || !a.ranks.Any(a.ranks != nil && o.Init != nil) {
		return err
	}
	var text bytes.Buffer
	if o.Init != nil {
		err = o.Init.Write(&text)
	}
	if err = a.ranks.Agree(err); err == nil {
		o.Init, err = nadir.Read(bytes.NewReader(a.ranks.Gather(text.Bytes())[0]))
	}
	return err
}

func (a *app) gather(_ context.Context, mine []byte) ([][]byte, error) {
	return a.ranks.Gather(mine), nil
}

// A job is the ranks of a fit, and what rank 0 handed to MPI.
type job struct {
	Count int `json:"count"`
	cluster.Traffic
}

// job is nil for a single process.
func (a *app) job() *job {
	if a.ranks == nil {
		return nil
	}
	return &job{a.ranks.Size(), a.ranks.Traffic()}
}

func (p *page) describeJob(j *job) {
	if j != nil {
		p.linef("Fitted across %d ranks, with %s MB from each in %s.", j.Count, roughly(float64(j.Bytes)/1e6), count(j.Sums+j.Gathers, "exchange"))
	}
}
