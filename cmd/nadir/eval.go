package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/report"
)

type evalCommand struct {
	*app
	input  input
	report reportFlag
}

func (c *evalCommand) define(command *cobra.Command) {
	command.Use = "eval MODEL DATA..."
	command.Short = "Score a model on labelled rows"
	command.Long = `Score MODEL on the rows of DATA that have a target.

A classifier gets its accuracy, log loss, AUC and confusion matrix, and with two
classes its average precision, F1 and Brier score. Any other model gets its errors
and R². An autoencoder's errors are those of reconstruction. --report draws them.
If the model was fitted with --weights or --counts and DATA has those columns, they count here too.`
	command.Example = "  nadir eval model.json test.csv --report test.html\n  nadir eval model.json test.npy --labels test-labels.npy"

	c.input.addFlags(command, true)
	c.report.add(command.Flags())
	command.Flags().BoolVar(&c.json, "json", false, "print the scores as JSON")
}

func (*evalCommand) resolve(*cobra.Command, []string) error { return nil }

func (c *evalCommand) run(ctx context.Context, args []string) error {
	if err := c.checkDestinations(c.input.files(args[1:], args[0]), c.report.destination); err != nil {
		return err
	}
	model, err := load(ctx, args[0])
	if err != nil {
		return err
	}
	c.input.Like = model.Encoding()
	data, err := c.read(ctx, args[1:], c.input)
	if err != nil {
		return err
	}
	// The AUC of many classes takes seconds, and never looks at ctx.
	e, err := abandonable(ctx, func() (nadir.Evaluation, error) { return model.Evaluate(ctx, data) })
	if err != nil {
		return err
	}
	result := map[string]any{"rows": e.Rows, "skipped": e.Skipped}
	for metric, score := range e.Scores {
		result[string(metric)] = orNull(score)
	}
	var confusion [][]float64
	if classes := model.Classes(); classes != nil && len(classes) <= nadir.MaxConfusionClasses {
		if confusion, err = model.Confusion(ctx, data); err != nil {
			return err
		}
		result["classes"], result["confusion"] = classes, confusion
	}
	c.noteUnseen(e.Notes)
	err = c.print(result, func(p *page) {
		p.line(count(e.Rows, "row") + describeSkipped(e.Skipped))
		for _, metric := range e.Metrics {
			p.line("  "+metric.Name(), describeScore(e.Scores[metric], math.NaN(), "undefined"))
		}
		if confusion != nil {
			describeConfusion(p, model.Classes(), confusion)
		}
	})
	return errors.Join(err, c.report.write(ctx, c.console, func(ctx context.Context) (*report.Page, error) {
		return abandonable(ctx, func() (*report.Page, error) {
			return report.Evaluation{Model: model, Table: data, Result: e}.Page(), nil
		})
	}))
}

// describeConfusion takes a row of counts for each true class, by predicted class.
func describeConfusion(p *page, classes []string, confusion [][]float64) {
	p.line()
	if len(classes) > 30 {
		p.linef("The confusion matrix of %d classes is too wide to print; --json has it.", len(classes))
		return
	}
	p.line(slices.Concat([]string{"True \\ predicted"}, classes, []string{"recall"})...)
	totals := make([]float64, len(classes))
	for class, counts := range confusion {
		cells := lists.Map(counts, func(weight float64) string { return strconv.FormatFloat(weight, 'g', 10, 64) })
		p.row("  "+classes[class], append(cells, share(counts[class], floats.Sum(counts))))
		floats.Add(totals, counts)
	}
	p.row("precision", lists.Map(lists.UpTo(len(classes)), func(k int) string { return share(confusion[k][k], totals[k]) }))
}

func share(part, whole float64) string {
	if whole == 0 {
		return "-"
	}
	return strconv.FormatFloat(part/whole, 'f', 3, 64)
}
