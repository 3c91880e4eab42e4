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

type exportCommand struct {
	*app
	output string
	onnx   export.ONNXOptions
	source export.GoOptions
}

func (c *exportCommand) define(command *cobra.Command) {
	command.Use = "export MODEL -o FILE"
	command.Short = "Write a model as ONNX, or as one file of Go"
	command.Long = `Write MODEL for use without Nadir. The extension of FILE gives the format:

  .onnx  a graph for ONNX Runtime and other tools
  .go    a Go package in one file, which needs only the standard library

Both take the columns in their own units, and hold the model's scaling, its
levels, its terms and its treatment of missing cells. Only Go can hold words.`
	command.Example = "  nadir export model.json -o model.onnx\n  nadir export model.json -o churn.go"

	command.Flags().StringVarP(&c.output, "output", "o", "", "the `FILE` to write, ending in .onnx or .go")
	command.Flags().BoolVar(&c.onnx.Float64, "float64", false,
		"make ONNX take and give float64 (default: only if float32 is too coarse)")
	command.Flags().StringVar(&c.source.Package, "package", "", "the Go package's `NAME` (default: the file's)")
}

func (c *exportCommand) isGo() bool { return filepath.Ext(c.output) == ".go" }

func (c *exportCommand) resolve(*cobra.Command, []string) error {
	err := cmp.Or(
		require(c.isGo() || endingOf(c.output) == ".onnx", "-o needs a file whose name ends in .onnx or .go"),
		require(!c.isGo() || !c.onnx.Float64, "--float64 is for ONNX; Go always has float64"),
		require(c.isGo() || c.source.Package == "", "--package is for Go"),
		require(c.source.Package == "" || export.IsPackageName(c.source.Package),
			"--package needs a Go identifier, such as churn"),
	)
	if stem := strings.TrimSuffix(filepath.Base(c.output), ".go"); c.source.Package == "" && export.IsPackageName(stem) {
		c.source.Package = stem
	}
	return err
}

func (c *exportCommand) run(ctx context.Context, args []string) error {
	if err := c.checkDestination("-o", c.output, args[0]); err != nil {
		return err
	}
	model, err := load(ctx, args[0])
	if err != nil {
		return err
	}
	signature, err := c.write(ctx, model)
	if err != nil {
		return err
	}
	c.noteUnfinished(model)
	return c.printText(func(p *page) {
		if c.isGo() {
			p.linef("Call %s.Predict; go doc describes it.", cmp.Or(c.source.Package, "model"))
		} else {
			describeSignature(p, model, signature)
		}
		p.linef("Saved to %s.", c.output)
	})
}

func (c *exportCommand) write(ctx context.Context, model *nadir.Model) (export.Signature, error) {
	var file bytes.Buffer
	signature, err := abandonable(ctx, func() (export.Signature, error) { // millions of weights take seconds
		if c.isGo() {
			return export.Signature{}, export.Go(&file, model, c.source)
		}
		return export.ONNX(&file, model, c.onnx)
	})
	if err != nil {
		return signature, err
	}
	return signature, atomicfile.Write(c.output, func(w io.Writer) error { _, err := file.WriteTo(w); return err })
}

func describeSignature(p *page, model *nadir.Model, signature export.Signature) {
	describeTensors(p, "Inputs", signature.Inputs)
	describeTensors(p, "Outputs", signature.Outputs)
	p.line()
	for _, field := range model.Encoding().Inputs() {
		if field.Unit != "" {
			p.linef("Give %s as %s.", field.Name, export.Unit(field.Unit))
		}
	}
	if signature.NeedsFloat64 {
		p.line("The graph is in float64, because float32 has too few digits for this model.")
	}
}

func describeTensors(p *page, heading string, tensors []export.Tensor) {
	for _, t := range tensors {
		shape := "[rows]"
		if t.Columns > 0 {
			shape = fmt.Sprintf("[rows, %d]", t.Columns)
		}
		p.line(heading, t.Name, t.Type+" "+shape, t.Meaning)
		heading = ""
		for _, line := range wrap(t.Names) {
			p.line("", "", "", "  "+line)
		}
	}
}
