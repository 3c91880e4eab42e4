package main

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
)

type evalCommand struct {
	*app
	input input
}

func newEval(a *app) *cobra.Command {
	c := &evalCommand{app: a}
	command := &cobra.Command{
		Use:   "eval MODEL DATA...",
		Short: "Score a model on labelled rows",
		Long: `Score MODEL on the rows of DATA that have a target.

A classifier gets its accuracy, log loss, AUC and confusion matrix, and any other
model its errors and R². An autoencoder's errors are those of reconstruction.
If the model was fitted with --weights or --counts and DATA has those columns, they count here too.`,
		Example: "  nadir eval model.json test.csv\n  nadir eval model.json test.npy --labels test-labels.npy",
		Args:    arguments("MODEL", "DATA..."),
		RunE:    a.action(c.run),
	}
	c.input.addFlags(command, true)
	command.Flags().BoolVar(&a.json, "json", false, "print the scores as JSON")
	return command
}

func (c *evalCommand) run(ctx context.Context, args []string) error {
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
	object := map[string]any{"rows": e.Rows, "skipped": e.Skipped}
	for metric, score := range e.Scores {
		object[string(metric)] = orNull(score)
	}
	var confusion [][]float64
	if classes := model.Classes(); classes != nil && len(classes) <= nadir.MaxConfusionClasses {
		if confusion, err = model.Confusion(ctx, data); err != nil {
			return err
		}
		object["classes"], object["confusion"] = classes, confusion
	}
	c.noteUnseen(e.Notes)
	return c.print(object, func(p *page) {
		p.line(count(e.Rows, "row") + describeSkipped(e.Skipped))
		for _, metric := range e.Metrics {
			p.line("  "+metric.Name(), describeScore(e.Scores[metric], math.NaN(), "undefined"))
		}
		if confusion != nil {
			describeConfusion(p, model.Classes(), confusion)
		}
	})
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
		cells := []string{"  " + classes[class]}
		for _, weight := range counts {
			cells = append(cells, strconv.FormatFloat(weight, 'g', 10, 64))
		}
		floats.Add(totals, counts)
		p.line(append(cells, share(counts[class], floats.Sum(counts)))...)
	}
	cells := []string{"precision"}
	for class, total := range totals {
		cells = append(cells, share(confusion[class][class], total))
	}
	p.line(cells...)
}

func share(part, whole float64) string {
	if whole == 0 {
		return "-"
	}
	return strconv.FormatFloat(part/whole, 'f', 3, 64)
}
