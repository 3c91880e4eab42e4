package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// input is the options for reading a data file.
type input struct {
	read.Options
	header, noHeader bool
}

func (in *input) addFlags(command *cobra.Command, labelled bool) {
	flags := command.Flags()
	if labelled {
		flags.StringVar(&in.Labels, "labels", "", "`FILE` with the targets of a .npy matrix")
	}
	flags.StringArrayVar(&in.Missing, "missing", nil, "one more `VALUE` that means missing, as in --missing=-200")
	flags.BoolVar(&in.header, "header", false, "the first row holds names (default: find out)")
	flags.BoolVar(&in.noHeader, "no-header", false, "the first row holds data")
	flags.StringVar(&in.Decimal, "decimal", "", "the decimal `MARK`, . or , (default: find out)")
	command.MarkFlagsMutuallyExclusive("header", "no-header")
}

func (a *app) read(ctx context.Context, path string, in input) (*table.Table, error) {
	switch {
	case in.header:
		in.Header = read.WithHeader
	case in.noHeader:
		in.Header = read.NoHeader
	}
	in.Progress = func(done, total int64) {
		if total > 0 {
			a.progress.say(fmt.Sprintf("reading: %d%%", 100*done/total))
		} else {
			a.progress.say(fmt.Sprintf("reading: %d MB", done/1e6))
		}
	}
	return read.File(ctx, path, in.Options)
}

// readFor loads a model, and rows for it.
func (a *app) readFor(ctx context.Context, modelPath, dataPath string, in input) (*nadir.Model, *table.Table, error) {
	model, err := load(ctx, modelPath)
	if err != nil {
		return nil, nil, err
	}
	in.Like = model.Encoding()
	data, err := a.read(ctx, dataPath, in)
	return model, data, err
}

// load reads a model, giving up when ctx ends: a pipe may keep it waiting for ever.
func load(ctx context.Context, path string) (*nadir.Model, error) {
	var model *nadir.Model
	done := make(chan error, 1)
	go func() {
		var err error
		if path == "-" {
			model, err = nadir.Read(os.Stdin)
		} else {
			model, err = nadir.Load(path)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return model, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *app) noteUnseen(notes table.Notes) {
	for _, note := range notes {
		a.note("%s", note)
	}
}
