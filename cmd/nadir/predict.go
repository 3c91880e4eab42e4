package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

type predictCommand struct {
	*app
	input   input
	output  string
	keep    []string
	explain bool
	level   float64 // of the intervals; zero for none
}

func (c *predictCommand) define(command *cobra.Command) {
	command.Use = "predict MODEL DATA..."
	command.Short = "Write a prediction for every row"
	command.Long = `Write a row for each row of DATA, in order: the prediction, and for a
classifier the probability of each class. An autoencoder gives its codes and
the row's reconstruction error. The output is CSV, unless the name given to -o
ends in .tsv, .jsonl or .parquet.

Columns are found by name. Missing cells and levels that training never saw are
counted. A column that training had filled is refused if it arrives empty.
Rows are written as they are read, so DATA may be larger than memory. If DATA is -
or another pipe, each line is answered as it arrives.

--explain adds effect_base and a column for each of the model's effects. They add
up to the score: the prediction, its logarithm, or the log odds.

--interval 0.9 adds low and high, between which nine new targets in ten fall.
They come from the errors of the rows that the fit held out.`
	command.Example = "  nadir predict model.json new.csv\n  nadir predict model.json new.csv --keep id -o predictions.csv"

	command.Flags().StringVarP(&c.output, "output", "o", "-", "write to `FILE`; - is standard output")
	command.Flags().StringSliceVar(&c.keep, "keep", nil, "copy these `COLUMNS` of DATA, ahead of the prediction")
	command.Flags().BoolVar(&c.explain, "explain", false, "add each term's effect on each row")
	command.Flags().Float64Var(&c.level, "interval", 0, "add the ends of an interval that holds the target with the probability `LEVEL`")
	c.input.addFlags(command, false)
}

func (c *predictCommand) resolve(command *cobra.Command, _ []string) error {
	return require(!command.Flags().Changed("interval") || c.level > 0 && c.level < 1, "--interval must be between 0 and 1, as in 0.9")
}

func (c *predictCommand) run(ctx context.Context, args []string) error {
	modelPath := args[0]
	paths, err := read.Expand(args[1:]...)
	if err != nil {
		return err
	}
	if c.output != "-" {
		inputs := c.input.files(paths, modelPath)
		if err := cmp.Or(c.checkDestination("-o", c.output, inputs...), checkEnding("-o", c.output, tableEndings...)); err != nil {
			return err
		}
	}
	model, err := load(ctx, modelPath)
	if err != nil {
		return err
	}
	if c.explain && model.Network() != nil {
		return errors.New("--explain needs a linear model, since a network's score is not a sum of effects")
	}
	if c.level != 0 {
		if err := model.CheckIntervals(c.level); err != nil {
			return fmt.Errorf("--interval: %w", err)
		}
	}
	c.input.Like, c.input.Verbatim = model.Encoding(), len(c.keep) > 0
	options := c.input.options(c.progress)
	var notes table.Notes
	write := func(w io.Writer) error {
		file := newTableWriter(w, c.output)
		out := &predictionWriter{out: file, model: model, classes: model.Classes(), keep: c.keep, level: c.level}
		if c.explain {
			out.explainer = newExplainer(model)
		}
		empty := 0
		for _, path := range paths { // they are read one by one, so they need share only the model's columns
			more, err := predictFile(ctx, model, path, options, out)
			if errors.Is(err, read.ErrNoRows) && empty+1 < len(paths) {
				empty++
			} else if err != nil {
				return err
			}
			notes = notes.Add(more)
		}
		return file.finish()
	}
	if c.output == "-" {
		options.Progress = nil // it would land among the rows on a terminal
		options.Eager = true
		err = write(c.stdout)
	} else {
		err = atomicfile.Write(c.output, write)
	}
	c.progress.clear()
	if err == nil {
		c.noteUnseen(notes)
	}
	return err
}

// predictFile writes a file's predictions a batch at a time. Only after the last is it known whether a column was empty.
func predictFile(ctx context.Context, model *nadir.Model, path string, o read.Options, out *predictionWriter) (notes table.Notes, err error) {
	rows := 0
	for batch, err := range read.Batches(ctx, path, o) {
		if err != nil {
			return nil, err
		}
		predictions, more, err := model.Predict(ctx, batch)
		if err != nil {
			return nil, err
		}
		notes, rows = notes.Add(more), rows+batch.Rows()
		if err := batch.Guard(func() error { return out.write(ctx, batch, predictions) }); err != nil {
			return nil, err
		}
	}
	return notes, model.CheckFilled(notes, rows)
}

// A predictionWriter writes the kept columns and the predictions, a batch at a time.
type predictionWriter struct {
	out       tableWriter
	model     *nadir.Model
	classes   []string
	level     float64 // zero without --interval
	keep      []string
	explainer *explainer // nil without --explain
}

func (p *predictionWriter) write(ctx context.Context, batch *table.Table, predictions []nadir.Prediction) error {
	if p.explainer == nil {
		return p.writeRows(ctx, batch, predictions)
	}
	for rows := range slices.Chunk(lists.UpTo(batch.Rows()), p.explainer.rowsAtOnce) {
		if err := p.writeRows(ctx, batch.Select(rows), predictions[rows[0]:]); err != nil {
			return err
		}
	}
	return nil
}

// writeRows writes some rows' predictions, with any intervals and effects.
func (p *predictionWriter) writeRows(ctx context.Context, rows *table.Table, predictions []nadir.Prediction) error {
	columns := p.columns(predictions)
	if p.level != 0 {
		intervals, err := p.model.Intervals(ctx, rows, p.level)
		if err != nil {
			return err
		}
		columns = append(columns,
			numberColumn("low", func(row int) float64 { return intervals[row].Lower }),
			numberColumn("high", func(row int) float64 { return intervals[row].Upper }))
	}
	if p.explainer != nil {
		effects, err := p.explainer.columns(ctx, rows)
		if err != nil {
			return err
		}
		columns = append(columns, effects...)
	}
	return p.writeColumns(rows, columns)
}

// writeColumns writes some columns of a batch, after those that are kept.
func (p *predictionWriter) writeColumns(batch *table.Table, own []outputColumn) error {
	var kept []outputColumn
	for _, name := range p.keep {
		column, err := batch.Find(name)
		if err != nil {
			return err
		}
		c := outputColumn{name: column.Name(), stored: column.StoredAs(), text: column.Written}
		// Names clash if the input is itself a file of predictions.
		taken := func(other outputColumn) bool { return other.name == c.name }
		for slices.ContainsFunc(own, taken) || slices.ContainsFunc(kept, taken) {
			c.name = "kept_" + c.name
		}
		kept = append(kept, c)
	}
	return p.out.write(append(kept, own...), batch.Rows())
}

func (p *predictionWriter) columns(predictions []nadir.Prediction) (columns []outputColumn) {
	add := func(name string, number func(row int) float64) { columns = append(columns, numberColumn(name, number)) }
	switch first, classes := predictions[0], p.classes; {
	case first.Codes != nil:
		for k := range first.Codes {
			add("code_"+strconv.Itoa(k+1), func(row int) float64 { return predictions[row].Codes[k] })
		}
		add("reconstruction_error", func(row int) float64 { return predictions[row].ReconstructionError })
	case classes == nil:
		add("prediction", func(row int) float64 { return predictions[row].Value })
	default:
		class := func(row int) string { return predictions[row].Class }
		columns = append(columns, outputColumn{name: "prediction", stored: classStorage(classes), text: class})
		for k := range first.Probabilities {
			add("p_"+classes[k], func(row int) float64 { return predictions[row].Probabilities[k] })
		}
	}
	return columns
}

// classStorage makes classes such as 0 and 1 integers, so that they compare equal to the labels in a data frame.
func classStorage(classes []string) string {
	for _, class := range classes {
		if n, err := strconv.ParseInt(class, 10, 64); err != nil || strconv.FormatInt(n, 10) != class {
			return ""
		}
	}
	return "int64"
}
