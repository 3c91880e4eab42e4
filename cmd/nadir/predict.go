package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

type predictFlags struct {
	input  input
	output string
	keep   []string
}

func (a *app) predictCommand() *cobra.Command {
	var f predictFlags
	command := &cobra.Command{
		Use:   "predict MODEL DATA...",
		Short: "Write a prediction for every row",
		Long: `Write a row for each row of DATA, in order: the prediction, and for a
classifier the probability of each class. An autoencoder gives its codes and
the row's reconstruction error. The output is CSV, unless the name given to -o
ends in .tsv, .jsonl or .parquet.

Columns are found by name. Missing cells and levels that training never saw are
counted. A column that training had filled is refused if it arrives empty.
Rows are written as they are read, so DATA may be larger than memory.`,
		Example: "  nadir predict model.json new.csv\n  nadir predict model.json new.csv --keep id -o predictions.csv",
		Args:    arguments("MODEL", "DATA..."),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.predict(ctx, args[0], args[1:], f)
		}),
	}
	command.Flags().StringVarP(&f.output, "output", "o", "-", "write to `FILE`; - is standard output")
	command.Flags().StringSliceVar(&f.keep, "keep", nil, "copy these `COLUMNS` of DATA, ahead of the prediction")
	f.input.addFlags(command, false)
	return command
}

func (a *app) predict(ctx context.Context, modelPath string, names []string, f predictFlags) error {
	paths, err := read.Expand(names...)
	if err != nil {
		return err
	}
	if f.output != "-" {
		inputs := f.input.files(paths, modelPath)
		if err := cmp.Or(a.checkDestination("-o", f.output, inputs...), checkTableEnding("-o", f.output)); err != nil {
			return err
		}
	}
	model, err := load(ctx, modelPath)
	if err != nil {
		return err
	}
	f.input.Like, f.input.Verbatim = model.Encoding(), len(f.keep) > 0
	options := a.readOptions(f.input)
	var notes table.Notes
	write := func(w io.Writer) error {
		file := newTableWriter(w, f.output)
		out := &predictionWriter{file, model.Classes(), f.keep}
		empty := 0
		for _, path := range paths { // each needs only the columns that the model takes
			more, err := predictFile(ctx, model, path, options, out)
			if errors.Is(err, read.ErrNoRows) && empty+1 < len(paths) {
				empty++
			} else if err != nil {
				return err
			}
			notes = notes.Add(more)
		}
		return file.finish()
	}
	if f.output == "-" {
		options.Progress = nil // it would land among the rows on a terminal
		err = write(a.stdout)
	} else {
		err = atomicfile.Write(f.output, write)
	}
	if a.progress.clear(); err == nil {
		a.noteUnseen(notes)
	}
	return err
}

// predictFile writes a file's predictions a batch at a time. Only after the last is it known whether a column was empty.
func predictFile(ctx context.Context, model *nadir.Model, path string, o read.Options, out *predictionWriter) (notes table.Notes, err error) {
	rows := 0
	for batch, err := range read.Batches(ctx, path, o) {
		if err != nil {
			return nil, err
		}
		predictions, more, err := model.Predict(ctx, batch)
		if err != nil {
			return nil, err
		}
		notes, rows = notes.Add(more), rows+batch.Rows()
		if err := batch.Guard(func() error { return out.write(batch, predictions) }); err != nil {
			return nil, err
		}
	}
	return notes, model.CheckFilled(notes, rows)
}
