package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
)

func init() { commands = append(commands, (*app).evalCommand) }

func (a *app) evalCommand() *cobra.Command {
	var in input
	command := &cobra.Command{
		Use:   "eval MODEL DATA",
		Short: "Score a model on labelled rows",
		Long: `Score MODEL on the rows of DATA that have a target.

A classifier gets its accuracy, log loss and AUC, and any other model its errors
and R². If the model was fitted with --weights and DATA has that column, the
weights count here too.`,
		Example: "  nadir eval model.json test.csv\n  nadir eval model.json test.npy --labels test-labels.npy",
		Args:    arguments("MODEL", "DATA"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			model, data, err := a.readFor(ctx, args[0], args[1], in)
			if err != nil {
				return err
			}
			evaluation, err := model.Evaluate(ctx, data)
			if err != nil {
				return err
			}
			a.noteUnseen(evaluation.Notes)
			return a.reportEvaluation(evaluation)
		}),
	}
	in.addFlags(command, true)
	command.Flags().BoolVar(&a.json, "json", false, "print the scores as JSON")
	return command
}

func (a *app) reportEvaluation(e nadir.Evaluation) error {
	if a.json {
		object := map[string]any{"rows": e.Rows, "skipped": e.Skipped}
		for metric, score := range e.Scores {
			object[string(metric)] = orNull(score)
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
		p.line("  "+metricNames[metric], text)
	}
	return a.print(&p)
}
