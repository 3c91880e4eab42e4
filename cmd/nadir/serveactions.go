package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// actions are what a client can ask of a model.
var actions = map[string]func(*request, context.Context, *nadir.Model) (reply, error){
	"predict": (*request).predict, "intervals": (*request).intervals, "explain": (*request).explain,
	"load": (*request).load, "describe": (*request).describe, "report": (*request).report, "evaluate": (*request).evaluate,
	"coefficients": (*request).coefficients, "errors": (*request).standardErrors, "effects": (*request).effects,
	"save": (*request).save, "export": (*request).export,
}

func (c *serveCommand) perform(ctx context.Context, r *request) (_ reply, err error) {
	if r.Action == "fit" {
		return r.fit(ctx)
	}
	if len(r.model) > 0 {
		if c.models[r.Slot], err = nadir.Read(bytes.NewReader(r.model)); err != nil {
			return reply{}, err
		}
	}
	if actions[r.Action] == nil || c.models[r.Slot] == nil {
		return reply{}, fmt.Errorf("there is no action %q, or no model for it", r.Action)
	}
	return actions[r.Action](r, ctx, c.models[r.Slot])
}

// parse sets a command's flags. A list is taken item by item, so its commas need no quotes.
func (r *request) parse(command *cobra.Command) error {
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		flag, values := command.Flags().Lookup(name), r.Options[name]
		if flag == nil {
			return usageError(fmt.Errorf("there is no option --%s", name))
		}
		var err error
		switch list, ok := flag.Value.(pflag.SliceValue); {
		case ok && flag.Value.Type() != "intSlice":
			err, flag.Changed = list.Replace(values), true
		case ok || len(values) == 1:
			err = command.Flags().Set(name, strings.Join(values, ","))
		default:
			err = fmt.Errorf("--%s takes one value", name)
		}
		if err != nil {
			return usageError(rewordUsageError(command, err))
		}
	}
	return nil
}

// resolve gives a subcommand the options, as if they were its command line.
func (r *request) resolve(sub subcommand) error {
	command := new(cobra.Command)
	sub.define(command)
	if err := r.parse(command); err != nil {
		return err
	}
	return usageError(sub.resolve(command, nil))
}

// table reads the rows, and lets go of their bytes.
func (r *request) table(ctx context.Context, o read.Options) (data *table.Table, err error) {
	columns, matrix := r.columns, r.matrix
	if r.columns, r.matrix = nil, nil; len(columns) > 0 {
		if data, err = read.Bytes(ctx, "X", columns, o); err != nil || len(matrix) == 0 {
			return data, err
		}
	}
	o.Like = cmp.Or(o.Like, new(table.Encoding)) // for a model, even a very wide matrix keeps its empty columns
	features, err := read.Bytes(ctx, "X", matrix, o)
	if err != nil || data == nil {
		return features, err
	}
	return table.FromMatrix(features.Matrix(), data.Columns()...)
}

// training returns the rows and the options of a fit.
func (r *request) training(ctx context.Context) (*table.Table, nadir.Options, error) {
	var f fitFlags
	command := new(cobra.Command)
	f.add(command)
	flags := command.Flags()
	flags.IntVar(&f.options.Threads, "threads", 0, "")
	err := r.parse(command)
	if err == nil {
		err = usageError(cmp.Or(require(!flags.Changed("output"), "there is no option --output"), f.resolve(flags)))
	}
	if err != nil {
		return nil, f.options, err
	}
	data, err := r.table(ctx, f.input.Options)
	return data, f.options, err
}

func (r *request) fit(ctx context.Context) (reply, error) {
	data, o, err := r.training(ctx)
	if err != nil {
		return reply{}, err
	}
	model, err := nadir.Fit(ctx, data, o)
	if model == nil || !finished(model) && model.Training().Status != optimize.Limit && model.Training().Status != optimize.Stalled {
		return reply{}, err
	}
	about := outline(model)
	if target, ok := data.Lookup(model.Target()); ok && model.Classes() != nil {
		about.ClassRows = classRows(target, model.Classes())
	}
	var file bytes.Buffer
	err = model.Write(&file)
	return reply{Result: about, Remarks: remarksOn(model), Unfinished: unfinished(model), payload: file.Bytes()}, err
}

// classRows finds a row of each class. Where spellings were merged, it is one that has the class's own.
func classRows(target table.Column, classes []string) []int {
	rows, exact := make([]int, len(classes)), make([]bool, len(classes))
	for row, class := range target.ClassIndices(classes) {
		if class >= 0 && !exact[class] {
			rows[class], exact[class] = row, target.Text(row) == classes[class]
		}
	}
	return rows
}

func (*request) load(_ context.Context, m *nadir.Model) (reply, error) {
	return reply{Result: outline(m), Unfinished: unfinished(m)}, require(m.Target() != "", "an autoencoder is no classifier or regressor")
}

// A modelOutline is what a client keeps beside a model's file.
type modelOutline struct {
	Summary  summary         `json:"summary"`
	Target   string          `json:"target"`
	Classes  []string        `json:"classes"`
	Numbered *table.Numbered `json:"numbered"`
	// ClassRows has a training row of each class, whose label the client has in its own type.
	ClassRows []int `json:"class_rows"`
}

func outline(m *nadir.Model) modelOutline {
	return modelOutline{Summary: summarize(m), Target: m.Target(), Classes: m.Classes(), Numbered: m.Encoding().Numbered}
}

// remarksOn adds to a fit's remarks the rows and columns that it did not use, though nobody said to leave them out.
func remarksOn(m *nadir.Model) []message {
	remarks := lists.Map(m.Remarks(), func(r nadir.Remark) message { return messageOf(r.Text) })
	t := m.Training()
	if t.Skipped.ZeroWeight = 0; t.Skipped != (nadir.Skipped{}) {
		remarks = append(remarks, message{"The fit used " + count(t.Rows, "row") + describeSkipped(t.Skipped) + "."})
	}
	for _, kind := range []table.Kind{table.Identifier, table.Empty} {
		if left := lists.Filter(t.Columns, func(d table.Decision) bool { return d.Kind == kind }); len(left) > 0 {
			names := lists.Map(left, func(d table.Decision) string { return d.Column })
			remarks = append(remarks, message{fmt.Sprintf("Left out (%s): %s.", kind, lists.Brief(names))})
		}
	}
	return remarks
}

// unfinished is nil if the fit converged, or is a network's that stopped as networks do.
func unfinished(m *nadir.Model) message {
	t := m.Training()
	if t.Status == optimize.Converged || t.Status == optimize.Stopped && m.Network() != nil {
		return nil
	}
	return messageOf(option.TextOf(usageError(fmt.Errorf("the fit did not converge, and its status is %s: %s", t.Status, t.Reason))))
}

// arrayOf is a payload of float64s, column after column.
func arrayOf(rows int, columns ...outputColumn) []byte {
	array := make([]byte, 0, 8*rows*len(columns))
	for _, c := range columns {
		for row := range rows {
			array = binary.LittleEndian.AppendUint64(array, math.Float64bits(c.number(row)))
		}
	}
	return array
}

// A forecast is some new rows, with their predictions and what a user should know of them.
type forecast struct {
	*table.Table
	predictions []nadir.Prediction
	remarks     []message
}

func (r *request) forecast(ctx context.Context, m *nadir.Model) (f forecast, err error) {
	if f.Table, err = r.table(ctx, read.Options{Like: m.Encoding()}); err != nil {
		return f, err
	}
	var notes table.Notes
	f.predictions, notes, err = m.Predict(ctx, f.Table)
	for _, note := range notes {
		asInTraining := func(d table.Decision) bool { return d.Column == note.Column && d.Missing > 0 }
		if !note.Missing || !slices.ContainsFunc(m.Training().Columns, asInTraining) {
			f.remarks = append(f.remarks, messageOf(note.Text()))
		}
	}
	return f, err
}

func (f forecast) reply(names any, columns ...outputColumn) reply {
	return reply{Result: names, Remarks: f.remarks, payload: arrayOf(f.Rows(), columns...)}
}

// predict gives each row's value, the place of its class, and its probabilities, if it has any.
func (r *request) predict(ctx context.Context, m *nadir.Model) (reply, error) {
	f, err := r.forecast(ctx, m)
	if err != nil {
		return reply{}, err
	}
	places := map[string]float64{}
	for k, class := range m.Classes() {
		places[class] = float64(k)
	}
	columns := []outputColumn{
		{number: func(row int) float64 { return f.predictions[row].Value }},
		{number: func(row int) float64 { return places[f.predictions[row].Class] }},
	}
	for k := range f.predictions[0].Probabilities {
		columns = append(columns, outputColumn{number: func(row int) float64 { return f.predictions[row].Probabilities[k] }})
	}
	return f.reply(nil, columns...), nil
}

func (r *request) intervals(ctx context.Context, m *nadir.Model) (reply, error) {
	var c predictCommand
	if err := r.resolve(&c); err != nil {
		return reply{}, err
	}
	f, err := r.forecast(ctx, m)
	if err != nil {
		return reply{}, err
	}
	intervals, err := m.Intervals(ctx, f.Table, c.level)
	if err != nil {
		return reply{}, err
	}
	return f.reply(nil,
		outputColumn{number: func(row int) float64 { return f.predictions[row].Value }},
		outputColumn{number: func(row int) float64 { return intervals[row].Lower }},
		outputColumn{number: func(row int) float64 { return intervals[row].Upper }},
	), nil
}

// explain names the parts of a score, and gives them for one output after another.
func (r *request) explain(ctx context.Context, m *nadir.Model) (reply, error) {
	f, err := r.forecast(ctx, m)
	if err != nil {
		return reply{}, err
	}
	columns, err := newExplainer(m).columns(ctx, f.Table)
	if err != nil {
		return reply{}, err
	}
	first, class := columns, strings.TrimPrefix(columns[0].name, "effect_base")
	if class != "" {
		first = columns[:len(columns)/len(m.Classes())]
	}
	name := func(c outputColumn) string { return strings.TrimSuffix(strings.TrimPrefix(c.name, "effect_"), class) }
	return f.reply(lists.Map(first, name), columns...), nil
}

// coefficients names the features, and gives each output's intercept and then its coefficients.
func (*request) coefficients(_ context.Context, m *nadir.Model) (reply, error) {
	coef, intercept := m.Coefficients()
	answer := reply{Result: append([]string{termName(nadir.Term{})}, m.Features()...)}
	for k := range coef {
		answer.payload, _ = binary.Append(answer.payload, binary.LittleEndian, slices.Insert(coef[k], 0, intercept[k])) // it takes floats
	}
	return answer, nil
}

func (r *request) standardErrors(_ context.Context, m *nadir.Model) (reply, error) {
	c := showCommand{app: newApp(job{}, io.Discard, io.Discard)}
	if err := r.resolve(&c); err != nil {
		return reply{}, err
	} else if _, withheld := m.Terms(c.test); withheld != nil {
		return reply{}, fmt.Errorf("there are no standard errors: %w", withheld)
	}
	return reply{Result: newShown(m, c.test).Terms}, nil
}

func (*request) effects(_ context.Context, m *nadir.Model) (reply, error) {
	return reply{Result: m.Effects()}, nil
}

func (*request) describe(_ context.Context, m *nadir.Model) (reply, error) {
	var text strings.Builder
	test := nadir.Wald{Level: 0.95, Robust: m.RobustBecause() != ""}
	err := newConsole(&text, io.Discard).printText(func(p *page) { describeInFull(p, m, test) })
	return reply{Result: text.String()}, err
}

// report draws what the model holds. Given the rows and the options of its fit, it draws what fit --report does.
func (r *request) report(ctx context.Context, m *nadir.Model) (_ reply, err error) {
	fit := report.Fit{Model: m}
	if len(r.columns) > 0 {
		if fit.Table, fit.Options, err = r.training(ctx); err != nil {
			return reply{}, err
		}
	}
	drawn, err := fit.Page(ctx)
	if err != nil {
		return reply{}, err
	}
	return replyWithPage(drawn)
}

// evaluate draws what eval --report does.
func (r *request) evaluate(ctx context.Context, m *nadir.Model) (reply, error) {
	data, err := r.table(ctx, read.Options{Like: m.Encoding()})
	if err != nil {
		return reply{}, err
	}
	result, err := m.Evaluate(ctx, data)
	if err != nil {
		return reply{}, err
	}
	return replyWithPage(report.Evaluation{Model: m, Table: data, Result: result}.Page())
}

func replyWithPage(drawn *report.Page) (reply, error) {
	var html bytes.Buffer
	err := drawn.Write(&html)
	return reply{payload: html.Bytes()}, err
}

func (r *request) save(_ context.Context, m *nadir.Model) (reply, error) {
	return reply{Unfinished: unfinished(m)}, m.Save(strings.Join(r.Options["output"], ""))
}

func (r *request) export(ctx context.Context, m *nadir.Model) (reply, error) {
	var c exportCommand
	if err := r.resolve(&c); err != nil {
		return reply{}, err
	}
	_, err := c.write(ctx, m)
	return reply{Unfinished: unfinished(m)}, err
}
