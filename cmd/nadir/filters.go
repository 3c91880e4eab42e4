package main

import (
	"errors"
	"image/png"
	"io"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
)

// filterFlags ask for a picture of a network's first layer.
type filterFlags struct {
	file  string
	width int
}

func (f *filterFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "filters", "", "draw a network's first layer in the PNG `FILE`, a tile for each unit")
	flags.IntVar(&f.width, "filter-width", 0, "`N` features to a row of a tile (default: a square)")
}

func (f *filterFlags) resolve(flags *pflag.FlagSet) error {
	return errors.Join(
		require(!flags.Changed("filters") || f.file != "", "--filters needs the name of a file"),
		require(!flags.Changed("filter-width") || flags.Changed("filters"), "--filter-width goes with --filters"),
		require(!flags.Changed("filter-width") || f.width > 0, "--filter-width must be at least 1"),
	)
}

var errNoFilters = errors.New("--filters is for a network or an autoencoder")

func (f *filterFlags) destination() destination { return destination{"--filters", f.file} }

func (f *filterFlags) draw(m *nadir.Model) error {
	if f.file == "" {
		return nil
	}
	if m.Network() == nil {
		return errNoFilters
	}
	picture, err := m.Network().Filters(min(f.width, m.Encoding().Len()))
	if err != nil {
		return err
	}
	return atomicfile.Write(f.file, func(w io.Writer) error { return png.Encode(w, picture) })
}
