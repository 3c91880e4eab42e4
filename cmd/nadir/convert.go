package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/table/read"
)

func (a *app) convertCommand() *cobra.Command {
	var (
		in     input
		output string
	)
	command := &cobra.Command{
		Use:   "convert DATA... -o FILE",
		Short: "Save data in a form that is mapped from disk, not parsed",
		Long: `Save DATA as one binary file that every command takes in its place.

The file is mapped from disk, so it may be larger than memory, and later runs skip
parsing. It keeps every column, and gives the same model as DATA does. Converting
takes little memory, however many rows there are.

Working files take up to twice the size of FILE. They go beside it, or in $TMPDIR
if that is set.`,
		Example: `  nadir convert 'parts/*.svm.gz' -o train.nadir
  nadir convert sales.csv --dates dmy -o sales.nadir
  nadir convert images.npy --labels digits.npy -o digits.nadir`,
		Args: arguments("DATA..."),
		PreRunE: func(*cobra.Command, []string) error {
			return require(output != "", "name the converted file with -o, as in -o data.nadir")
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return a.convert(ctx, args, output, in) }),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	in.addFlags(command, true)
	command.Flags().BoolVar(&a.json, "json", false, "print what was saved as JSON")
	return command
}

func (a *app) convert(ctx context.Context, names []string, output string, in input) error {
	paths, err := read.Expand(names...)
	if err == nil {
		err = cmp.Or(a.checkDestination("-o", output, in.files(paths)...), checkEnding("-o", output, ".nadir"))
	}
	if err != nil {
		return err
	}
	near := output
	if atomicfile.IsStream(output) {
		near = "" // the directory of a device is no place for working files
	}
	var result read.Converted
	if err := atomicfile.Write(output, func(w io.Writer) (err error) {
		result, err = read.Convert(ctx, w, paths, a.readOptions(in), near)
		return err
	}); err != nil {
		return err
	}
	for _, caveat := range result.Caveats {
		a.note("%s", caveat)
	}
	if a.json {
		return a.printJSON(struct {
			read.Converted
			Saved string `json:"saved"`
		}{result, output})
	}
	width := count(result.Columns, "column")
	if result.Features > 0 {
		width = count(result.Features, "feature")
	}
	var p page
	p.linef("Saved %s of %s to %s.", count(result.Rows, "row"), width, output)
	return a.print(&p)
}
