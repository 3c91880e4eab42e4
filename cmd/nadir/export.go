package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/export"
	"github.com/nadir/nadir/internal/atomicfile"
)

type exportFlags struct {
	output string
	onnx   export.ONNXOptions
	source export.GoOptions
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	command := &cobra.Command{
		Use:   "export MODEL -o FILE",
		Short: "Write a model as ONNX, or as one file of Go",
		Long: `Write MODEL for use without Nadir. The extension of FILE gives the format:

  .onnx  a graph for ONNX Runtime and other tools
  .go    a Go package in one file, which needs only the standard library

Both take the columns in their own units, and hold the model's scaling, its
levels and its treatment of missing cells.`,
		Example: "  nadir export model.json -o model.onnx\n  nadir export model.json -o churn.go",
		Args:    arguments("MODEL"),
		PreRunE: func(*cobra.Command, []string) error { return f.check() },
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.export(ctx, args[0], f)
		}),
	}
	command.Flags().StringVarP(&f.output, "output", "o", "", "the `FILE` to write, ending in .onnx or .go")
	command.Flags().BoolVar(&f.onnx.Float64, "float64", false, "make ONNX take and give float64 (default: only if float32 is too coarse)")
	command.Flags().StringVar(&f.source.Package, "package", "", "the Go package's `NAME` (default: the file's)")
	return command
}

func (f *exportFlags) isGo() bool { return filepath.Ext(f.output) == ".go" }

func (f *exportFlags) check() error {
	err := cmp.Or(
		require(f.isGo() || strings.EqualFold(filepath.Ext(f.output), ".onnx"), "-o needs a file whose name ends in .onnx or .go"),
		require(!f.isGo() || !f.onnx.Float64, "--float64 is for ONNX; Go always has float64"),
		require(f.isGo() || f.source.Package == "", "--package is for Go"),
		require(f.source.Package == "" || export.IsPackageName(f.source.Package), "--package needs a Go identifier, such as churn"),
	)
	if stem := strings.TrimSuffix(filepath.Base(f.output), ".go"); f.source.Package == "" && export.IsPackageName(stem) {
		f.source.Package = stem
	}
	return err
}

func (a *app) export(ctx context.Context, modelPath string, f exportFlags) error {
	if err := a.checkDestination("-o", f.output, modelPath); err != nil {
		return err
	}
	model, err := load(ctx, modelPath)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	var p page
	done := make(chan error, 1)
	go func() { done <- p.export(&file, model, f) }() // millions of weights take longer than Ctrl-C may
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	if err := atomicfile.Write(f.output, func(w io.Writer) error { _, err := file.WriteTo(w); return err }); err != nil {
		return err
	}
	a.noteUnfinished(model)
	p.linef("Saved to %s.", f.output)
	return a.print(&p)
}

// noteUnfinished is for outputs that do not themselves show how the fit ended.
func (a *app) noteUnfinished(model *nadir.Model) {
	if !finished(model) {
		a.note("this model's fit did not finish: its status is %s", model.Training().Status)
	}
}

// export writes the model to w, and on the page how to call it.
func (p *page) export(w io.Writer, model *nadir.Model, f exportFlags) error {
	if f.isGo() {
		p.linef("Call %s.Predict; go doc describes it.", cmp.Or(f.source.Package, "model"))
		return export.Go(w, model, f.source)
	}
	signature, err := export.ONNX(w, model, f.onnx)
	p.describeTensors("Inputs", signature.Inputs)
	p.describeTensors("Outputs", signature.Outputs)
	p.line()
	for _, field := range model.Encoding().Fields {
		if field.Unit != "" {
			p.linef("Give %s as %s.", field.Name, export.Unit(field.Unit))
		}
	}
	if signature.NeedsFloat64 {
		p.line("The graph is in float64, because float32 has too few digits for this model.")
	}
	return err
}

func (p *page) describeTensors(heading string, tensors []export.Tensor) {
	for _, t := range tensors {
		shape := "[rows]"
		if t.Columns > 0 {
			shape = fmt.Sprintf("[rows, %d]", t.Columns)
		}
		p.line(heading, t.Name, t.Type+" "+shape, t.Meaning)
		heading = ""
		if t.Names == nil {
			continue
		}
		for _, line := range wrap(t.Names) {
			p.line("", "", "", "  "+line)
		}
	}
}
