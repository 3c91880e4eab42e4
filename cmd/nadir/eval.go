package main

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
)

func (a *app) evalCommand() *cobra.Command {
	var in input
	command := &cobra.Command{
		Use:   "eval MODEL DATA...",
		Short: "Score a model on labelled rows",
		Long: `Score MODEL on the rows of DATA that have a target.

A classifier gets its accuracy, log loss, AUC and confusion matrix, and any other
model its errors and R². An autoencoder's errors are those of reconstruction.
If the model was fitted with --weights or --counts and DATA has those columns, they count here too.`,
		Example: "  nadir eval model.json test.csv\n  nadir eval model.json test.npy --labels test-labels.npy",
		Args:    arguments("MODEL", "DATA..."),
		RunE: a.action(func(ctx context.Context, args []string) error {
			model, data, err := a.readFor(ctx, args[0], args[1:], in)
			if err != nil {
				return err
			}
			// The AUC of many classes takes seconds, and never looks at ctx.
			evaluation, err := abandonable(ctx, func() (nadir.Evaluation, error) { return model.Evaluate(ctx, data) })
			if err != nil {
				return err
			}
			c := confusion{Classes: model.Classes()}
			if c.Classes != nil && len(c.Classes) <= nadir.MaxConfusionClasses {
				if c.Counts, err = model.Confusion(ctx, data); err != nil {
					return err
				}
			}
			a.noteUnseen(evaluation.Notes)
			return a.reportEvaluation(evaluation, c)
		}),
	}
	in.addFlags(command, true)
	command.Flags().BoolVar(&a.json, "json", false, "print the scores as JSON")
	return command
}

func (a *app) reportEvaluation(e nadir.Evaluation, c confusion) error {
	if a.json {
		object := map[string]any{"rows": e.Rows, "skipped": e.Skipped}
		for metric, score := range e.Scores {
			object[string(metric)] = orNull(score)
		}
		if c.Counts != nil {
			object["classes"], object["confusion"] = c.Classes, c.Counts
		}
		return a.printJSON(object)
	}
	var p page
	p.line(count(e.Rows, "row") + describeSkipped(e.Skipped))
	for _, metric := range e.Metrics {
		text := "undefined"
		if score := orNull(e.Scores[metric]); score != nil {
			text = digits(*score)
		}
		p.line("  "+metric.Name(), text)
	}
	p.describeConfusion(c)
	return a.print(&p)
}

// A confusion has a row of counts for each true class, by predicted class.
type confusion struct {
	Classes []string
	Counts  [][]float64
}

func (p *page) describeConfusion(c confusion) {
	if c.Counts == nil {
		return
	}
	p.line()
	if len(c.Classes) > 30 {
		p.linef("The confusion matrix of %d classes is too wide to print; --json has it.", len(c.Classes))
		return
	}
	p.line(slices.Concat([]string{"True \\ predicted"}, c.Classes, []string{"recall"})...)
	totals := make([]float64, len(c.Classes))
	for class, counts := range c.Counts {
		cells := []string{"  " + c.Classes[class]}
		for _, weight := range counts {
			cells = append(cells, strconv.FormatFloat(weight, 'g', 10, 64))
		}
		floats.Add(totals, counts)
		p.line(append(cells, share(counts[class], floats.Sum(counts)))...)
	}
	cells := []string{"precision"}
	for class, total := range totals {
		cells = append(cells, share(c.Counts[class][class], total))
	}
	p.line(cells...)
}

func share(part, whole float64) string {
	if whole == 0 {
		return "-"
	}
	return strconv.FormatFloat(part/whole, 'f', 3, 64)
}
