package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/optimize"
)

// graphFiles are the outputs of graph.
type graphFiles struct{ edges, dot, precision destination }

func (f *graphFiles) resolve(flags *pflag.FlagSet) error {
	return cmp.Or(f.edges.checkNamed(flags), f.dot.checkNamed(flags), f.precision.checkNamed(flags),
		require(f.precision.path == "" || slices.Contains([]string{".npy", ".csv"}, endingOf(f.precision.path)),
			fmt.Sprintf("--precision takes a name that ends in .npy or .csv, not %q", f.precision.path)))
}

func (f *graphFiles) destinations() (outputs []destination) {
	for _, file := range []destination{f.edges, f.dot, f.precision} {
		if file.path != "" {
			outputs = append(outputs, file, destination{file.flag, partialName(file.path)})
		}
	}
	return outputs
}

// save tries every file, and returns the names that it wrote. A graph that did not converge never replaces one that did.
func (f *graphFiles) save(ctx context.Context, g *graph.Graph) (saved []string, err error) {
	if g.Status == optimize.Interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	try := func(file destination, write func(io.Writer, *graph.Graph) error) {
		if file.path == "" {
			return
		}
		if g.Status != optimize.Converged {
			file.path = partialName(file.path)
		}
		if failure := file.write(func(w io.Writer) error { return write(interruptibleWriter{ctx, w}, g) }); failure != nil {
			err = errors.Join(err, failure)
		} else {
			saved = append(saved, file.path)
		}
	}
	try(f.edges, writeEdges)
	try(f.dot, writeDot)
	try(f.precision, func(w io.Writer, g *graph.Graph) error { return writePrecision(w, g, f.precision.path) })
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
	return newTableWriter(w, ".csv").write([]outputColumn{
		{name: "from", text: func(i int) string { return g.Names[g.Edges[i].From] }},
		{name: "to", text: func(i int) string { return g.Names[g.Edges[i].To] }},
		numberColumn("partial_correlation", func(i int) float64 { return g.Edges[i].Partial }),
		numberColumn("precision", func(i int) float64 { return g.Edges[i].Precision }),
	}, len(g.Edges))
}

func writePrecision(w io.Writer, g *graph.Graph, path string) error {
	if endingOf(path) == ".npy" {
		return writePrecisionNPY(w, g)
	}
	precision, n := g.Precision(), len(g.Names)
	columns := make([]outputColumn, n)
	for j, name := range g.Names {
		columns[j] = numberColumn(name, func(i int) float64 { return precision[i*n+j] })
	}
	return newTableWriter(w, ".csv").write(columns, n)
}

// writePrecisionNPY holds a row at a time. npyio would need the whole matrix, and writes a number at a time.
func writePrecisionNPY(w io.Writer, g *graph.Graph) error {
	const headerBytes = 118 // which puts the numbers at byte 128
	n := len(g.Names)
	edges, row := make([][]*graph.Edge, n), make([]byte, 8*n)
	for k := range g.Edges {
		e := &g.Edges[k]
		edges[e.From], edges[e.To] = append(edges[e.From], e), append(edges[e.To], e)
	}
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", n, n)
	_, err := fmt.Fprintf(w, "\x93NUMPY\x01\x00%c\x00%-*s\n", headerBytes, headerBytes-1, header)
	for i := 0; i < n && err == nil; i++ {
		clear(row)
		binary.LittleEndian.PutUint64(row[8*i:], math.Float64bits(g.Diagonal[i]))
		for _, e := range edges[i] {
			binary.LittleEndian.PutUint64(row[8*(e.From+e.To-i):], math.Float64bits(e.Precision))
		}
		_, err = w.Write(row)
	}
	return err
}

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
		line("\tn%d [label=\"%s\"]", j+1, dotEscapes.Replace(wording.Plain(name)))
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
