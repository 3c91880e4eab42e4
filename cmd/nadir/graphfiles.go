package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/optimize"
)

// graphFiles is the files that the command line asks for.
type graphFiles []graphFile

type graphFile struct {
	flag, path string
	write      func(io.Writer, *graph.Graph) error
}

func (graphFiles) add(flags *pflag.FlagSet) {
	flags.String("edges", "", "write every edge to a CSV `FILE`")
	flags.String("dot", "", "write the graph to a Graphviz `FILE`")
	flags.String("precision", "", "write the matrix Θ to a .npy or .csv `FILE`")
}

func (f *graphFiles) resolve(flags *pflag.FlagSet) error {
	for _, file := range []graphFile{{flag: "edges", write: writeEdges}, {flag: "dot", write: writeDot}, {flag: "precision"}} {
		if !flags.Changed(file.flag) {
			continue
		}
		file.path = flags.Lookup(file.flag).Value.String()
		switch extension := endingOf(file.path); {
		case file.path == "":
			return fmt.Errorf("--%s needs the name of a file", file.flag)
		case file.write != nil:
		case extension == ".npy":
			file.write = writePrecisionNPY
		case extension == ".csv":
			file.write = writePrecisionCSV
		default:
			return fmt.Errorf("--precision takes a name that ends in .npy or .csv, not %q", file.path)
		}
		*f = append(*f, file)
	}
	return nil
}

func (f graphFiles) destinations() (outputs []destination) {
	for _, file := range f {
		outputs = append(outputs, destination{"--" + file.flag, file.path}, destination{"--" + file.flag, partialName(file.path)})
	}
	return outputs
}

// save tries every file, and returns the names that it wrote. A graph that did not converge never replaces one that did.
func (f graphFiles) save(ctx context.Context, g *graph.Graph) (saved []string, err error) {
	if g.Status == optimize.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	for _, file := range f {
		if g.Status != optimize.Converged {
			file.path = partialName(file.path)
		}
		write := func(w io.Writer) error { return file.write(interruptibleWriter{ctx, w}, g) }
		if failure := atomicfile.Write(file.path, write); failure != nil {
			err = errors.Join(err, failedOutput("--"+file.flag, failure))
		} else {
			saved = append(saved, file.path)
		}
	}
	return saved, err
}

// An interruptibleWriter fails once its context ends.
type interruptibleWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w interruptibleWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.w.Write(p)
}

func writeEdges(w io.Writer, g *graph.Graph) error {
	out, names := csv.NewWriter(w), namesAsText(g)
	err := out.Write([]string{"from", "to", "partial_correlation", "precision"})
	for i := 0; i < len(g.Edges) && err == nil; i++ {
		e := g.Edges[i]
		err = out.Write([]string{names[e.From], names[e.To], allDigits(e.Partial), allDigits(e.Precision)})
	}
	out.Flush()
	return out.Error()
}

func writePrecisionCSV(w io.Writer, g *graph.Graph) error {
	out, cells := csv.NewWriter(w), namesAsText(g)
	err := out.Write(cells)
	for row := range slices.Chunk(g.Precision(), len(cells)) {
		if err != nil {
			break
		}
		for j, value := range row {
			cells[j] = allDigits(value)
		}
		err = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

func writePrecisionNPY(w io.Writer, g *graph.Graph) error {
	return npy.Write(w, mat.NewDense(len(g.Names), len(g.Names), g.Precision()))
}

func namesAsText(g *graph.Graph) []string {
	names := make([]string, len(g.Names))
	for j, name := range g.Names {
		names[j] = asText(name)
	}
	return names
}

func allDigits(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// In a label Graphviz obeys backslashes and HTML entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// writeDot draws a stronger edge thicker, and a negative one red and dashed.
func writeDot(w io.Writer, g *graph.Graph) (err error) {
	line := func(format string, args ...any) {
		if err == nil {
			_, err = fmt.Fprintf(w, format+"\n", args...)
		}
	}
	line("// l1 = %v, %s", g.L1, g.Status)
	line("graph {\n\tlayout=neato\n\toverlap=false")
	for j, name := range g.Names {
		line("\tn%d [label=\"%s\"]", j+1, dotEscapes.Replace(plain(name)))
	}
	for _, e := range g.Edges {
		style := ""
		if e.Partial < 0 {
			style = ", color=red, style=dashed"
		}
		width := 0.25 + 4*math.Abs(e.Partial/g.Edges[0].Partial)
		line("\tn%d -- n%d [penwidth=%.2f, tooltip=\"%.4g\"%s]", e.From+1, e.To+1, width, e.Partial, style)
	}
	line("}")
	return err
}
