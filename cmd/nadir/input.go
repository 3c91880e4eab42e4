package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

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
		flags.StringVar(&in.Labels, "labels", "", "`FILE` with the targets of a .npy, .npz or IDX matrix")
	}
	flags.StringArrayVar(&in.Missing, "missing", nil, "one more `VALUE` that means missing, as in --missing=-200")
	flags.StringArrayVar(&in.NotMissing, "not-missing", nil, "a `VALUE` such as NA that is a level, and not missing")
	flags.BoolVar(&in.header, "header", false, "the first row holds names (default: find out)")
	flags.BoolVar(&in.noHeader, "no-header", false, "the first row holds data")
	flags.StringVar(&in.Decimal, "decimal", "", "the decimal `MARK`, . or , (default: find out)")
	flags.StringVar(&in.Delimiter, "delimiter", "", "the `CHARACTER` between cells, or tab (default: find out)")
	flags.StringVar(&in.Dates, "dates", "", "the `ORDER` of 01/02/03: dmy, mdy or ymd (default: find out)")
	flags.StringVar(&in.Percent, "percent", "", "`HOW` bare numbers give 12%: as points (12) or as a fraction (0.12)")
	flags.StringVar(&in.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(&in.Sheet, "sheet", "", "the workbook's sheet, by `NAME` or by number from 1")
	flags.Func("shift-indices", "add `N` to every LIBSVM index", func(text string) error {
		n, err := strconv.Atoi(text)
		in.Shift = &n
		return err
	})
	command.MarkFlagsMutuallyExclusive("header", "no-header")
}

// read takes the named files, and those that patterns match, as one data set.
func (a *app) read(ctx context.Context, names []string, in input) (*table.Table, error) {
	return a.job.read(ctx, names, in.options(a.progress))
}

// guarded is [table.Table.Guard] for work that has a result.
func guarded[T any](data *table.Table, work func() (T, error)) (result T, err error) {
	err = data.Guard(func() error {
		result, err = work()
		return err
	})
	return result, err
}

// files lists all that is read for some data, which no output may replace.
func (in input) files(data []string, more ...string) []string {
	return slices.Concat(data, []string{in.Labels}, more)
}

func (in input) options(p *progress) read.Options {
	switch {
	case in.header:
		in.Header = read.WithHeader
	case in.noHeader:
		in.Header = read.NoHeader
	}
	in.Progress = func(done, total int64) {
		if total > 0 {
			p.say(fmt.Sprintf("reading: %d%%", 100*done/total))
		} else {
			p.say(fmt.Sprintf("reading: %d MB", done/1e6))
		}
	}
	return in.Options
}

// load reads a model, giving up when ctx ends: a pipe may keep it waiting for ever.
func load(ctx context.Context, path string) (*nadir.Model, error) {
	return abandonable(ctx, func() (*nadir.Model, error) {
		if path == "-" {
			return nadir.Read(os.Stdin)
		}
		return nadir.Load(path)
	})
}

func (c *console) noteUnseen(notes table.Notes) {
	for _, note := range notes {
		c.note("%s", note.Text())
	}
}
