package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/optimize"
)

// finished reports whether a fit ended as it was meant to.
func finished(model *nadir.Model) bool {
	status := model.Training().Status
	return status == optimize.Converged || status == optimize.Stopped
}

// saveModel returns the file that the model is in, which is "" if it has none. There may be a file despite an error.
func saveModel(out *console, model *nadir.Model, output string, named bool) (saved string, err error) {
	switch model.Training().Status {
	case optimize.Converged, optimize.Stopped:
	case optimize.Limit, optimize.Stalled, optimize.Interrupted:
		output, named = partialName(output), false
	default:
		return "", nil
	}
	out.progress.say("saving")
	if !named {
		err = setAside(out, output, model)
	}
	if err == nil {
		err = model.Save(output)
	}
	if err == nil {
		return output, nil
	}
	if saved = rescue(model); saved != "" {
		err = fmt.Errorf("%w; the model is in %s instead", err, saved)
	}
	return saved, failedOutput("-o", err)
}

// setAside renames a file that the user did not ask to replace, unless the model is a new fit of the same target.
func setAside(out *console, path string, model *nadir.Model) error {
	if atomicfile.IsStream(path) {
		return nil
	}
	what := "is not a model that this Nadir can read"
	switch old, err := nadir.Load(path); {
	case errors.Is(err, fs.ErrNotExist), err == nil && sameTarget(old, model):
		return nil
	case err == nil:
		what = "is a model of another target"
	}
	kept, err := reserveName(path)
	if err != nil {
		return err
	}
	if err := os.Rename(path, kept); err != nil {
		return errors.Join(err, os.Remove(kept))
	}
	out.note("the old %s %s, so it is kept as %s", path, what, kept)
	return nil
}

// sameTarget compares more than the names, since the targets of all matrix and LIBSVM files have the same one.
func sameTarget(a, b *nadir.Model) bool {
	if a.Encoding().Numbered != nil || b.Encoding().Numbered != nil {
		return a.Target() == b.Target() && slices.Equal(a.Classes(), b.Classes()) && a.Encoding().Len() == b.Encoding().Len()
	}
	return a.Target() == b.Target() && (a.Classes() == nil || b.Classes() == nil || slices.Equal(a.Classes(), b.Classes()))
}

// reserveName makes an empty file under the first of model.1.json, model.2.json and so on that is free.
func reserveName(path string) (string, error) {
	for n := 1; ; n++ {
		name := withInfix(path, strconv.Itoa(n))
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// rescue saves a model whose own file failed, and returns the new name, or "" if there is no place for it.
func rescue(model *nadir.Model) string {
	name := "nadir-rescued.json"
	if !finished(model) {
		name = partialName(name)
	}
	for _, directory := range []string{".", os.TempDir()} {
		if path, err := reserveName(filepath.Join(directory, name)); err == nil {
			if model.Save(path) == nil {
				return path
			}
			_ = os.Remove(path) // it is empty
		}
	}
	return ""
}

// noteUnfinished is for outputs that do not themselves show how the fit ended.
func (c *console) noteUnfinished(model *nadir.Model) {
	if !finished(model) {
		c.note("this model's fit did not finish: its status is %s", model.Training().Status)
	}
}

// resumeFlags let a fit go on from earlier work.
type resumeFlags struct{ checkpoint, init string }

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
