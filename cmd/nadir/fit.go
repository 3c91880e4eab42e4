package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

const defaultOutput = "model.json"

func (a *app) fitCommand() *cobra.Command {
	var (
		f        fitFlags
		pathFile string
	)
	command := &cobra.Command{
		Use:   "fit DATA...",
		Short: "Fit a model, choosing its penalty by cross-validation",
		Long: `Fit a model to DATA and save it.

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
Both train with Adam until held-out rows stop improving, and prove nothing.`,
		Example: `  nadir fit penguins.csv --target species
  nadir fit claims.csv --target count --model poisson --offset log_years --penalty none
  nadir fit train.svm --l2 1e-4 -o spam.json
  nadir fit genes.csv --target outcome --penalty l1 --rule 1se --path path.csv
  nadir fit images.npy --labels digits.npy --model softmax --hidden 256
  nadir fit images.npy --model autoencoder --hidden 100 --filters filters.png`,
		Args: arguments("DATA..."),
		PreRunE: func(command *cobra.Command, _ []string) error {
			f.options.KeepPath = command.Flags().Changed("path")
			return errors.Join(f.resolve(command.Flags()), f.resume.resolve(command.Flags()), f.filters.resolve(command.Flags()),
				require(f.filters.file == "" || f.options.Neural(), errNoFilters.Error()),
				require(pathFile != "" || !f.options.KeepPath, "--path needs the name of a file"))
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return a.fit(ctx, args, f, pathFile) }),
	}
	f.add(command)
	f.filters.add(command.Flags())
	f.resume.add(command.Flags(), &f.options)
	command.Flags().StringVar(&pathFile, "path", "", "save each penalty tried, with its scores and coefficients, as the CSV `FILE`")
	f.report.add(command)
	command.Flags().BoolVar(&a.json, "json", false, "print the outcome as JSON")
	return command
}

// seconds is where the time went.
type seconds struct {
	Read  float64 `json:"read"`
	Fit   float64 `json:"fit"`
	Write float64 `json:"write"`
}

// prepareFiles refuses, before any long work, outputs that could not be written, and finds the work to go on from.
func (a *app) prepareFiles(ctx context.Context, names []string, f *fitFlags, pathFile string) error {
	inputs := f.input.files(names)
	outputs := []destination{{"-o", f.output}, {"-o", partialName(f.output)}}
	others := []destination{{"--path", pathFile}, {"--checkpoint", f.resume.checkpoint}, f.filters.destination(), f.report.destination()}
	if err := cmp.Or(
		require(f.output != "", "-o needs the name of a file"),
		require(!slices.Contains([]string{".onnx", ".go"}, filepath.Ext(f.output)), "fit saves a model as JSON; nadir export then writes it as ONNX or Go"),
		a.checkDestinations(inputs, append(outputs, others...)...),
		a.checkDestinations([]string{f.resume.init}, others...), // only the new model may replace the old
		f.resume.checkInit(f.options, f.output),
	); err != nil {
		return err
	}
	return a.prepareResume(ctx, f.resume, &f.options)
}

func (a *app) fit(ctx context.Context, names []string, f fitFlags, pathFile string) error {
	if err := a.prepareOnRankZero(&f.options, func() error { return a.prepareFiles(ctx, names, &f, pathFile) }); err != nil {
		return err
	}
	var took seconds
	clock := time.Now()
	lap := func() float64 {
		start := clock
		clock = time.Now()
		return clock.Sub(start).Seconds()
	}

	data, err := a.read(ctx, names, f.input)
	if errors.Is(err, fs.ErrNotExist) && len(names) == 2 && filepath.Ext(names[1]) == "" && f.options.Target == "" {
		return fmt.Errorf("%w\nIf %s is the column to predict, put --target before it", err, names[1])
	} else if err != nil {
		return err
	}
	took.Read = lap()
	a.noteCopies(data, f.options)
	prepareHeap(data, f.options)

	a.progress.say("preparing the columns")
	f.options.Progress, f.options.Trace, f.options.Ranks = a.progress.say, f.report.trace(), a.ranks
	model, outcome := nadir.Fit(ctx, data, f.options)
	if model == nil || a.ranks.Rank() > 0 {
		return outcome
	}
	took.Fit = lap()

	// The model comes first, and no output's failure stops another.
	saved, unsaved := a.saveModel(model, f.output, f.outputNamed)
	failures := []error{unsaved, failedOutput("--path", savePath(pathFile, model))}
	if finished(model) {
		failures = append(failures, failedOutput("--filters", f.filters.draw(model)))
	}
	if unsaved == nil {
		a.clearCheckpoint(f.options, model.Training(), took.Fit)
	}
	took.Write = lap()
	failures = append(failures, a.reportFit(model, saved, took), a.writeFitReport(ctx, f, model, data))
	if err = errors.Join(failures...); err != nil && unsaved == nil && saved != "" {
		err = fmt.Errorf("%w\nThe model is safe in %s", err, saved)
	}
	return errors.Join(outcome, err)
}

func (a *app) reportFit(model *nadir.Model, saved string, took seconds) error {
	if a.json {
		return a.printJSON(struct {
			summary
			Saved   string  `json:"saved,omitempty"`
			Seconds seconds `json:"seconds"`
			Ranks   *job    `json:"ranks,omitempty"`
		}{summarize(model), saved, took, a.job()})
	}
	var p page
	p.describeData(model)
	p.describeModel(model)
	if status := model.Training().Status; status != linear.Separated && status != optimize.Diverged {
		p.describeLargest(model)
	}
	p.describeInference(model)
	p.describeOutcome(model)
	p.describeJob(a.job())
	switch {
	case saved == "":
		p.line("No model was saved.")
	case !finished(model):
		p.linef("The best model so far is in %s.", saved)
	default:
		p.linef("Saved to %s.", saved)
	}
	return a.print(&p)
}

// summary is how a model was fitted, as fit and show print it in JSON.
type summary struct {
	Model   linear.Family `json:"model"`
	L1      float64       `json:"l1"`
	Network *shape        `json:"network,omitempty"`
	nadir.Training
	HeldOut map[validate.Metric]*float64 `json:"held_out,omitempty"`
}

func summarize(model *nadir.Model) summary {
	t, heldOut := model.Training(), map[validate.Metric]*float64{}
	for metric, score := range t.HeldOut() {
		heldOut[metric] = orNull(score.Mean)
	}
	return summary{Model: model.Family(), L1: t.L1, Network: shapeOf(model), Training: t, HeldOut: heldOut}
}
