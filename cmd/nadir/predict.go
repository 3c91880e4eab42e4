package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/atomicfile"
)

func init() { commands = append(commands, (*app).predictCommand) }

func (a *app) predictCommand() *cobra.Command {
	var (
		in     input
		output string
	)
	command := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a prediction for every row",
		Long: `Write CSV with a line for each row of DATA, in order: the prediction, and
for a classifier the probability of each class.

Columns are found by name. A level that training never saw contributes nothing.`,
		Example: "  nadir predict model.json new.csv\n  nadir predict model.json new.csv -o predictions.csv",
		Args:    arguments("MODEL", "DATA"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.predict(ctx, args[0], args[1], in, output)
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "-", "write to `FILE`; - is standard output")
	in.addFlags(command, false)
	return command
}

func (a *app) predict(ctx context.Context, modelPath, dataPath string, in input, output string) error {
	if output != "-" {
		if err := checkDestination(output, modelPath, dataPath); err != nil {
			return err
		}
	}
	model, data, err := a.readFor(ctx, modelPath, dataPath, in)
	if err != nil {
		return err
	}
	predictions, notes, err := model.Predict(ctx, data)
	if err != nil {
		return err
	}
	a.noteUnseen(notes)
	write := func(w io.Writer) error { return writePredictions(ctx, w, model.Classes(), predictions) }
	if output != "-" {
		defer a.progress.clear()
		a.progress.say("writing")
		return atomicfile.Write(output, write)
	}
	a.progress.clear()
	return write(a.stdout)
}

func writePredictions(ctx context.Context, w io.Writer, classes []string, predictions []nadir.Prediction) error {
	record, cells := []string{"prediction"}, map[string]string{}
	for _, class := range classes {
		record, cells[class] = append(record, "p_"+plain(class)), asText(class)
	}
	out := csv.NewWriter(w)
	if err := out.Write(record); err != nil {
		return err
	}
	for _, p := range predictions {
		if record[0] = cells[p.Class]; classes == nil {
			record[0] = strconv.FormatFloat(p.Value, 'g', -1, 64)
		}
		for k, probability := range p.Probabilities {
			record[k+1] = strconv.FormatFloat(probability, 'g', -1, 64)
		}
		if err := cmp.Or(ctx.Err(), out.Write(record)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// asText keeps a spreadsheet from running a label as a formula, and a terminal from obeying it.
func asText(label string) string {
	if _, err := strconv.ParseFloat(label, 64); err != nil && len(label) > 1 && strings.ContainsRune("=+-@", rune(label[0])) {
		label = "'" + label
	}
	return plain(label)
}
