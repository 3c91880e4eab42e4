package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/table/read"
)

type convertCommand struct {
	*app
	input  input
	output string
}

func (c *convertCommand) define(command *cobra.Command) {
	command.Use = "convert DATA... -o FILE"
	command.Short = "Save data in a form that is mapped from disk, not parsed"
	command.Long = `Save DATA as one binary file that every command takes in its place.

The file is mapped from disk, so it may be larger than memory, and later runs skip
parsing. It keeps every column, and gives the same model as DATA does. Converting
takes little memory, however many rows there are.

Working files take up to twice the size of FILE. They go beside it, or in $TMPDIR
if that is set.`
	command.Example = `  nadir convert 'parts/*.svm.gz' -o train.nadir
  nadir convert sales.csv --dates dmy -o sales.nadir
  nadir convert images.npy --labels digits.npy -o digits.nadir`

	command.Flags().StringVarP(&c.output, "output", "o", "", "the `FILE` to write")
	c.input.addFlags(command, true)
	command.Flags().BoolVar(&c.json, "json", false, "print what was saved as JSON")
}

func (c *convertCommand) resolve(*cobra.Command, []string) error {
	return require(c.output != "", "name the converted file with -o, as in -o data.nadir")
}

func (c *convertCommand) run(ctx context.Context, names []string) error {
	paths, err := read.Expand(names...)
	if err == nil {
		err = cmp.Or(c.checkDestination("-o", c.output, c.input.files(paths)...), checkEnding("-o", c.output, ".nadir"))
	}
	if err != nil {
		return err
	}
	near := c.output
	if atomicfile.IsStream(c.output) {
		near = "" // the directory of a device is no place for working files
	}
	var result read.Converted
	if err := atomicfile.Write(c.output, func(w io.Writer) (err error) {
		result, err = read.Convert(ctx, w, paths, c.input.options(c.progress), near)
		return err
	}); err != nil {
		return err
	}
	for _, caveat := range result.Caveats {
		c.note("%s", caveat)
	}
	width := count(result.Columns, "column")
	if result.Features > 0 {
		width = count(result.Features, "feature")
	}
	return c.print(struct {
		read.Converted
		Saved string `json:"saved"`
	}{result, c.output}, func(p *page) { p.linef("Saved %s of %s to %s.", count(result.Rows, "row"), width, c.output) })
}
