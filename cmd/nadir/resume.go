package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/optimize"
)

// resumeFlags let a fit go on from earlier work.
type resumeFlags struct{ checkpoint, init string }

func (f *resumeFlags) add(flags *pflag.FlagSet, o *nadir.Options) {
	flags.StringVar(&f.init, "init", "", "start from a saved `MODEL`")
	flags.StringVar(&f.checkpoint, "checkpoint", "", "keep progress in `FILE`, and resume from it if it exists")
	flags.DurationVar(&o.CheckpointEvery, "checkpoint-every", 0, "the `TIME` between checkpoints (default 10s, more for huge models)")
}

func (f *resumeFlags) resolve(flags *pflag.FlagSet, o *nadir.Options) error {
	return errors.Join(
		require(!flags.Changed("init") || f.init != "", "--init needs the name of a model"),
		require(!flags.Changed("checkpoint") || f.checkpoint != "" && f.checkpoint != "-", "--checkpoint needs the name of a file"),
		require(!flags.Changed("checkpoint-every") || flags.Changed("checkpoint"), "--checkpoint-every goes with --checkpoint"),
		require(!flags.Changed("checkpoint-every") || o.CheckpointEvery > 0, "--checkpoint-every must be above 0"),
	)
}

// prepareResume loads the model to start from, and refuses a checkpoint that is one of the fit's other files.
func (a *app) prepareResume(ctx context.Context, f resumeFlags, o *nadir.Options, outputs ...string) (err error) {
	if f.init != "" {
		if o.Init, err = load(ctx, f.init); err != nil {
			return fmt.Errorf("--init: %w", err)
		}
	}
	if f.checkpoint == "" {
		return nil
	}
	for _, output := range outputs {
		if output != "" && samePlace(f.checkpoint, output) {
			return fmt.Errorf("%s is an output; choose another file with --checkpoint", f.checkpoint)
		}
	}
	file := nadir.CheckpointFile(f.checkpoint)
	o.Checkpoint, o.Notify = file, func(note string) { a.note("%s", note) }
	return errors.Join(checkDestination("--checkpoint", f.checkpoint), file.Check())
}

// samePlace reports whether two paths lead to one file, which need not exist yet.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// clearCheckpoint removes the checkpoint of a fit that has nothing left to do.
func (a *app) clearCheckpoint(o nadir.Options, t nadir.Training, seconds float64) {
	file, ok := o.Checkpoint.(nadir.CheckpointFile)
	if !ok {
		return
	}
	const rounding = 0.05 // of the passes
	spent := o.MaxTime > 0 && seconds >= o.MaxTime.Seconds() || o.MaxPasses > 0 && t.Passes+rounding >= o.MaxPasses
	if t.Status == optimize.Stopped && spent || t.Status == optimize.Limit || t.Status == optimize.Interrupted {
		a.note("to go on, run the fit again with --checkpoint %s", file)
	} else if err := file.Remove(); err != nil {
		a.note("%v", err)
	}
}
