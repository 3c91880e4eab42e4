package main

import (
	"context"
	"errors"
	"fmt"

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

func (f *resumeFlags) resolve(flags *pflag.FlagSet) error {
	return errors.Join(
		require(!flags.Changed("init") || f.init != "", "--init needs the name of a model"),
		require(!flags.Changed("checkpoint") || f.checkpoint != "" && f.checkpoint != "-", "--checkpoint needs the name of a file"),
	)
}

// checkInit refuses a fit that would replace the model it starts from and leave
// a checkpoint, since that checkpoint goes on only from the same model.
func (f *resumeFlags) checkInit(o nadir.Options, output string) error {
	budget := o.MaxTime > 0 || o.MaxPasses > 0
	if f.init != "" && f.checkpoint != "" && (samePlace(f.init, partialName(output)) || budget && samePlace(f.init, output)) {
		return fmt.Errorf("an unfinished fit would replace %s, which its checkpoint needs to go on; choose another output with -o", f.init)
	}
	return nil
}

// prepare loads the model to start from, and gives the options their checkpoint.
func (f *resumeFlags) prepare(ctx context.Context, out *console, o *nadir.Options) (err error) {
	if f.init != "" {
		if o.Init, err = load(ctx, f.init); err != nil {
			return fmt.Errorf("--init: %w", err)
		}
	}
	if f.checkpoint == "" {
		return nil
	}
	file := nadir.CheckpointFile(f.checkpoint)
	o.Checkpoint, o.Notify = file, func(note string) { out.note("%s", note) }
	return file.Check()
}

// clearCheckpoint removes the checkpoint of a fit that has nothing left to do.
func clearCheckpoint(out *console, o nadir.Options, t nadir.Training, seconds float64) {
	file, ok := o.Checkpoint.(nadir.CheckpointFile)
	if !ok {
		return
	}
	const rounding = 0.05 // of the passes
	spent := o.MaxTime > 0 && seconds >= o.MaxTime.Seconds() || o.MaxPasses > 0 && t.Passes+rounding >= o.MaxPasses
	if t.Status == optimize.Stopped && spent || t.Status == optimize.Limit || t.Status == optimize.Interrupted {
		out.note("to go on, run the fit again with --checkpoint %s", file)
	} else if err := file.Remove(); err != nil {
		out.note("%v", err)
	}
}
