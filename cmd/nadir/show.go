package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
)

func init() { commands = append(commands, (*app).showCommand) }

func (a *app) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "show MODEL",
		Short:   "Print a model's coefficients and how it was fitted",
		Long:    "Print how MODEL was fitted, and all its coefficients in the data's own units.",
		Example: "  nadir show model.json\n  nadir show model.json --json",
		Args:    arguments("MODEL"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			model, err := load(ctx, args[0])
			if err != nil {
				return err
			}
			return a.show(model)
		}),
	}
	command.Flags().BoolVar(&a.json, "json", false, "print the model as JSON")
	return command
}

func (a *app) show(model *nadir.Model) error {
	coef, intercept := model.Coefficients()
	features := model.Features()
	if a.json {
		return a.printJSON(struct {
			summary
			Target    string      `json:"target"`
			Classes   []string    `json:"classes"`
			Features  []string    `json:"features"`
			Coef      [][]float64 `json:"coef"`
			Intercept []float64   `json:"intercept"`
		}{summarize(model), model.Target(), model.Classes(), append([]string{}, features...), coef, intercept})
	}
	var p page
	p.describeData(model)
	p.describeModel(model)
	heading := []string{"Coefficients"}
	if model.Family() == linear.Softmax {
		for _, class := range model.Classes() {
			heading = append(heading, " "+class)
		}
	}
	p.line(heading...)
	row := func(name string, value func(output int) float64) {
		cells := []string{"  " + name}
		for k := range coef {
			cells = append(cells, signed(value(k)))
		}
		p.line(cells...)
	}
	row("(intercept)", func(k int) float64 { return intercept[k] })
	for j, name := range features {
		row(name, func(k int) float64 { return coef[k][j] })
	}
	p.line()
	p.describeOutcome(model)
	return a.print(&p)
}
