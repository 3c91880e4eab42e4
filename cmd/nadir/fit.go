package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/effect"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/validate"
)

type fitCommand struct {
	*app
	fitFlags
	resume      resumeFlags
	filters     filterFlags
	report      reportFlag
	path        destination
	outputNamed bool
}

func (c *fitCommand) define(command *cobra.Command) {
	command.Use = "fit DATA..."
	command.Short = "Fit a model, choosing its penalty by cross-validation"
	command.Long = `Fit a model to DATA and save it.

DATA is delimited text, a workbook, Parquet, Feather, JSON Lines, LIBSVM, .npy,
.npz or IDX, plain or compressed, or - for standard input. Several files, a folder,
or a pattern such as 'parts/*.csv' are one data set. For data larger than memory,
see nadir convert.

The model follows from the target, and cross-validation chooses its penalty,
unless you give them. The fit minimises

    mean loss + l2/2 · ‖coefficients‖² + l1 · ‖coefficients‖₁

and goes on until it has proved that it is within --tol of the optimum. If it
cannot, it exits with status 3 and leaves the output file as it was. Without -o, a
model.json that is not a model of the same target is kept under another name.

With --hidden the model is a network, and --model autoencoder needs no target.
Both train with Adam until held-out rows stop improving, and prove nothing.`
	command.Example = `  nadir fit penguins.csv --target species
  nadir fit claims.csv --target count --model poisson --exposure years --penalty none
  nadir fit train.svm --l2 1e-4 -o spam.json
  nadir fit genes.csv --target outcome --penalty l1 --rule 1se --path path.csv
  nadir fit images.npy --labels digits.npy --model softmax --hidden 256
  nadir fit images.npy --model autoencoder --hidden 100 --filters filters.png`

	flags := command.Flags()
	c.add(command)
	c.filters.add(flags)
	flags.StringVar(&c.resume.init, "init", "", "start from a saved `MODEL`")
	flags.StringVar(&c.resume.checkpoint, "checkpoint", "", "keep progress in `FILE`, and resume from it if it exists")
	flags.DurationVar(&c.options.CheckpointEvery, "checkpoint-every", 0, "the `TIME` between checkpoints (default 10s, more for huge models)")
	c.path.addFlag(flags, "path", "save each penalty tried, with its scores and coefficients, as the CSV `FILE`")
	c.report.add(flags)
	flags.BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

func (c *fitCommand) resolve(command *cobra.Command, _ []string) error {
	flags := command.Flags()
	c.options.KeepPath, c.outputNamed = flags.Changed("path"), flags.Changed("output")
	return errors.Join(
		c.fitFlags.resolve(flags),
		require(!flags.Changed("init") || c.resume.init != "", "--init needs the name of a model"),
		require(!flags.Changed("checkpoint") || c.resume.checkpoint != "" && c.resume.checkpoint != "-",
			"--checkpoint needs the name of a file"),
		c.filters.resolve(flags),
		require(c.filters.path == "" || c.options.Neural(), errNoFilters.Error()),
		c.path.checkNamed(flags),
	)
}

// prepareFiles refuses, before any long work, outputs that could not be written, and finds the work to resume.
func (c *fitCommand) prepareFiles(ctx context.Context, names []string) error {
	outputs := []destination{{"-o", c.output}, {"-o", partialName(c.output)}}
	others := []destination{c.path, {"--checkpoint", c.resume.checkpoint}, c.filters.destination, c.report.destination}
	exported := slices.Contains([]string{".onnx", ".go"}, filepath.Ext(c.output))
	if err := cmp.Or(
		require(c.output != "", "-o needs the name of a file"),
		require(!exported, "fit saves a model as JSON; nadir export then writes it as ONNX or Go"),
		c.checkDestinations(c.input.files(names), append(outputs, others...)...),
		c.checkDestinations([]string{c.resume.init}, others...), // only the new model may replace the old
		c.resume.checkInit(c.options, c.output),
	); err != nil {
		return err
	}
	return c.resume.prepare(ctx, c.console, &c.options)
}

func (c *fitCommand) run(ctx context.Context, names []string) error {
	if err := c.job.prepareOnce(&c.options, func() error { return c.prepareFiles(ctx, names) }); err != nil {
		return err
	}
	clock := time.Now()
	lap := func() float64 {
		start := clock
		clock = time.Now()
		return clock.Sub(start).Seconds()
	}

	data, err := c.read(ctx, names, c.input)
	if errors.Is(err, fs.ErrNotExist) && len(names) == 2 && filepath.Ext(names[1]) == "" && c.options.Target == "" {
		return fmt.Errorf("%w\nIf %s is the column to predict, put --target before it", err, names[1])
	} else if err != nil {
		return err
	}
	reading := lap()
	c.noteCopies(data, c.options)

	c.progress.say("preparing the columns")
	c.options.Progress, c.options.Trace = c.progress.say, c.report.trace()
	model, outcome := c.job.fit(ctx, data, &c.options)
	if model == nil {
		return outcome
	}
	fitting := lap()

	// The model comes first, and no output's failure stops another.
	saved, unsaved := saveModel(c.console, model, c.output, c.outputNamed)
	failures := []error{unsaved}
	if model.Path() != nil {
		failures = append(failures, c.path.write(func(w io.Writer) error { return writePath(w, model) }))
	}
	if finished(model) {
		failures = append(failures, failedOutput("--filters", c.filters.draw(model)))
	}
	if unsaved == nil {
		clearCheckpoint(c.console, c.options, model.Training(), fitting)
	}
	seconds := object{{"read", reading}, {"fit", fitting}, {"write", lap()}}

	effects := searchedEffects(model)
	r := fitResult{summarize(model), listEffects(effects), saved, seconds, c.job.traffic()}
	drawPage := func(ctx context.Context) (*report.Page, error) {
		fit := report.Fit{Model: model, Table: data, Options: c.options, Steps: c.report.runs.Through(r.Objective)}
		return guarded(data, func() (*report.Page, error) { return fit.Page(ctx) })
	}
	failures = append(failures, c.print(r, func(p *page) { r.describe(p, model, effects) }), c.report.write(ctx, c.console, drawPage))
	if err = errors.Join(failures...); err != nil && unsaved == nil && saved != "" {
		err = fmt.Errorf("%w\nThe model is safe in %s", err, saved)
	}
	return errors.Join(outcome, err)
}

// A fitResult is what fit prints.
type fitResult struct {
	summary
	Effects []object `json:"effects,omitempty"`
	Saved   string   `json:"saved,omitempty"`
	Seconds object   `json:"seconds"`
	Traffic *traffic `json:"ranks,omitempty"`
}

func (r fitResult) describe(p *page, model *nadir.Model, effects []effect.Effect) {
	describeData(p, model)
	describeModel(p, model, effects)
	switch {
	case r.Status == linear.Separated || r.Status == optimize.Diverged:
	case beyondLines(effects):
		describeEffects(p, model, effects, briefly)
	default:
		describeLargest(p, model)
	}
	if r.Inference != nil {
		if r.Inference.Inference == nil {
			p.linef("No standard errors: %s.", r.Inference.Withheld)
		} else {
			p.line("For standard errors, intervals and p-values, run nadir show on the model.")
		}
		p.line()
	}
	describeOutcome(p, model)
	describeTraffic(p, r.Traffic)
	switch {
	case r.Saved == "":
		p.line("No model was saved.")
	case !finished(model):
		p.linef("The best model so far is in %s.", r.Saved)
	default:
		p.linef("Saved to %s.", r.Saved)
	}
}

// summary is how a model was fitted, as fit and show print it in JSON.
type summary struct {
	Model   linear.Family `json:"model"`
	L1      float64       `json:"l1"`
	Network *shape        `json:"network,omitempty"`
	// A family has one of these at most.
	Power      *float64 `json:"power,omitempty"`
	Quantile   *float64 `json:"quantile,omitempty"`
	Dispersion *float64 `json:"dispersion,omitempty"`
	Exposure   string   `json:"exposure,omitempty"`
	Threshold  float64  `json:"threshold,omitempty"`
	nadir.Training
	HeldOut map[validate.Metric]*float64 `json:"held_out,omitempty"`
}

func summarize(model *nadir.Model) summary {
	t, heldOut := model.Training(), map[validate.Metric]*float64{}
	for metric, score := range t.HeldOut() {
		heldOut[metric] = orNull(score.Mean)
	}
	name, value := model.Parameter()
	parameters := map[string]*float64{name: &value}
	return summary{
		Model: model.Family(), L1: t.L1, Network: shapeOf(model), Training: t, HeldOut: heldOut,
		Power: parameters["power"], Dispersion: parameters["dispersion"], Quantile: parameters["quantile"],
		Exposure: model.Exposure(), Threshold: model.Threshold(),
	}
}
