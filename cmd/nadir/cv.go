package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/validate"
)

type cvCommand struct {
	*app
	fitFlags
	inner cobra.Command // holds the flags as fit would see them in each split
}

func (c *cvCommand) define(command *cobra.Command) {
	command.Use = "cv DATA..."
	command.Short = "Estimate how well fit does on new rows"
	command.Long = `Estimate how well fit, with these options, does on rows that it has not seen.

Each split of --cv is fitted afresh: its columns are encoded, and its terms and
penalty are chosen, from its own training rows. So this score, unlike the one that
fit prints, owes nothing to the rows that it scores.

  kfold:K       K folds, each with its share of every class
  plain:K       K folds, whatever the classes
  holdout:F     one split, holding out the fraction F (default 0.3)
  shuffle:N:F   N such splits
  leave-out:P   every set of P rows in turn
  time:COL:K    K splits, each predicting later rows from earlier ones
  time:K        the same by the table's one date column, or else in file order
  group:COL:K   K folds that never part rows with the same COL

Copies of a row are held out together.`
	command.Example = `  nadir cv penguins.csv --target species
  nadir cv visits.csv --target relapse --cv group:patient:5 --metric auc
  nadir cv sales.csv --target units --cv time:4`

	flags := command.Flags()
	flags.SortFlags = false
	addValidationFlags(flags, &c.options.Validating)
	c.inner.Flags().IntVar(&c.options.Folds, "inner-folds", 0, "choose each split's terms or penalty by `K` folds (default: as fit does)")
	c.add(&c.inner)
	c.inner.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "output" && flags.Lookup(flag.Name) == nil { // cv saves nothing, and has its own --cv and --metric
			flags.AddFlag(flag)
		}
	})
	flags.BoolVar(&c.json, "json", false, "print the scores as JSON")
}

func (c *cvCommand) resolve(command *cobra.Command, _ []string) error {
	return errors.Join(resolveScheme(command.Flags(), &c.options.Scheme), c.fitFlags.resolve(c.inner.Flags()))
}

func (c *cvCommand) run(ctx context.Context, names []string) error {
	data, err := c.read(ctx, names, c.input)
	if err != nil {
		return err
	}
	c.noteCopies(data, c.options)
	c.progress.say("cross-validating")
	c.options.Progress = c.progress.say
	result, err := c.job.crossValidate(ctx, data, c.options)
	if err != nil {
		return err
	}
	mean, stderr := map[validate.Metric]*float64{}, map[validate.Metric]*float64{}
	for metric, e := range result.Scores {
		mean[metric], stderr[metric] = orNull(e.Mean), orNull(e.StdErr)
	}
	return c.print(map[string]any{
		"model": result.Family, "rows": result.Rows, "skipped": result.Skipped,
		"splits": result.Splits, "splits_lacking_a_class": result.Lacking, "splits_unfitted": result.Unfitted,
		"mean": mean, "stderr": stderr, "by": result.Scheme.Describe(result.Splits), "remarks": sentences(result.Remarks),
	}, func(p *page) { describeCrossValidation(p, result, c.options.Hidden) })
}

func describeCrossValidation(p *page, c *nadir.CrossValidation, hidden []int) {
	p.line(count(c.Rows, "row") + describeSkipped(c.Skipped))
	p.line("Model: " + nameModel(c.Family, hidden, c.Target))
	if c.Terms != nadir.Lines {
		p.line("Terms: searched for again in each split, with their penalties and any choice of link")
	}
	for i, sizes := range [][2]float64{c.L1, c.L2} {
		switch {
		case !c.Chosen || c.Terms != nadir.Lines || sizes[1] <= 0:
		case sizes[0] == sizes[1]:
			p.linef("Penalty: chosen again in each split, l%d = %.3g", i+1, sizes[0])
		default:
			p.linef("Penalty: chosen again in each split, l%d from %.3g to %.3g", i+1, sizes[0], sizes[1])
		}
	}
	p.line()
	describeRemarks(p, sentences(c.Remarks))
	p.linef("Scores by %s", c.Scheme.Describe(c.Splits))
	for _, metric := range c.Metrics {
		e, undefined := c.Scores[metric], "undefined"
		if math.IsNaN(e.Mean) && metric.ComparesClasses() {
			undefined += ": no split holds out two classes"
		}
		p.line("  "+metric.Name(), describeScore(e.Mean, e.StdErr, undefined))
	}
	if c.Splits > 1 {
		p.line("  (± one standard error; a rough guide, since the splits share rows)")
	}
	if c.Lacking+c.Unfitted > 0 {
		p.line()
	}
	if c.Unfitted > 0 {
		p.linef("In %s too few rows were of a second class to fit, so the prediction was each class's share.", count(c.Unfitted, "split"))
	}
	if c.Lacking > 0 {
		p.linef("In %s the n training rows lacked a class, which got the probability 1/(n + %d).", count(c.Lacking, "split"), len(c.Classes))
	}
}

func sentences(remarks []nadir.Remark) []string {
	return lists.Map(remarks, func(r nadir.Remark) string { return r.Text.WithFlags() })
}
