package main

import (
	"cmp"
	"context"
	"errors"
	"image/png"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

// reportFlag is --report. Without it, every method here does nothing.
type reportFlag struct {
	destination
	runs *compare.Recorder
}

func (f *reportFlag) add(flags *pflag.FlagSet) {
	flags.Func("report", "write a page of plots as the HTML `FILE`", func(path string) error {
		f.destination, f.runs = destination{"--report", path}, new(compare.Recorder)
		return cmp.Or(
			require(path != "" && path != "-", "it needs the name of a file"),
			require(slices.Contains([]string{".html", ".htm", ""}, endingOf(path)),
				"a report is a web page, so its name should end in .html"),
		)
	})
}

// trace is what a run's settings need, for the report to see its steps.
func (f reportFlag) trace() func(optimize.Result) {
	if f.path == "" {
		return nil
	}
	return f.runs.Trace
}

func (f reportFlag) write(ctx context.Context, out *console, draw func(context.Context) (*report.Page, error)) error {
	if f.path == "" {
		return nil
	}
	out.progress.say("drawing the report")
	drawn, err := draw(ctx)
	if err == nil {
		err = atomicfile.Write(f.path, drawn.Write)
	}
	if err != nil || out.json {
		return failedOutput(f.flag, err)
	}
	return out.printText(func(p *page) { p.linef("The report is in %s.", f.path) })
}

// filterFlags ask for a picture of a network's first layer.
type filterFlags struct {
	destination
	width int
}

func (f *filterFlags) add(flags *pflag.FlagSet) {
	f.addFlag(flags, "filters", "draw a network's first layer in the PNG `FILE`, a tile for each unit")
	flags.IntVar(&f.width, "filter-width", 0, "`N` features to a row of a tile (default: a square)")
}

func (f *filterFlags) resolve(flags *pflag.FlagSet) error {
	return errors.Join(
		f.checkNamed(flags),
		require(!flags.Changed("filter-width") || flags.Changed("filters"), "--filter-width goes with --filters"),
		require(!flags.Changed("filter-width") || f.width > 0, "--filter-width must be at least 1"),
	)
}

var errNoFilters = errors.New("--filters is for a network or an autoencoder")

func (f *filterFlags) draw(m *nadir.Model) error {
	if f.path == "" {
		return nil
	}
	if m.Network() == nil {
		return errNoFilters
	}
	picture, err := m.Network().Filters(min(f.width, m.Encoding().Len()))
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path, func(w io.Writer) error { return png.Encode(w, picture) })
}
