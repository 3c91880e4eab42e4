package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
)

// reportFlag is --report. Without it, every method here does nothing.
type reportFlag struct {
	file string
	runs *compare.Recorder
}

func (f *reportFlag) add(command *cobra.Command) {
	command.Flags().Func("report", "write a page of plots as the HTML `FILE`", func(file string) error {
		f.file, f.runs = file, new(compare.Recorder)
		if file == "" || file == "-" {
			return errors.New("it needs the name of a file")
		}
		extension := strings.ToLower(filepath.Ext(file))
		return require(slices.Contains([]string{".html", ".htm", ""}, extension), "a report is a web page, so its name should end in .html")
	})
}

func (f reportFlag) destination() destination { return destination{"--report", f.file} }

// trace is what a run's settings need, for the report to see its steps.
func (f reportFlag) trace() func(optimize.Result) {
	if f.file == "" {
		return nil
	}
	return f.runs.Trace
}

func (a *app) writeReport(ctx context.Context, f reportFlag, build func(context.Context) (*report.Page, error)) error {
	if f.file == "" {
		return nil
	}
	a.progress.say("drawing the report")
	drawn, err := build(ctx)
	if err == nil {
		err = atomicfile.Write(f.file, drawn.Write)
	}
	if err != nil || a.json {
		return failedOutput("--report", err)
	}
	var p page
	p.linef("The report is in %s.", f.file)
	return a.print(&p)
}

// writeFitReport comes after the model is saved, so that nothing here can change or lose it.
func (a *app) writeFitReport(ctx context.Context, f fitFlags, model *nadir.Model, data *table.Table) error {
	return a.writeReport(ctx, f.report, func(ctx context.Context) (*report.Page, error) {
		fit := report.Fit{Model: model, Table: data, Options: f.options, Steps: f.report.runs.Through(model.Training().Objective)}
		return guarded(data, func() (*report.Page, error) { return fit.Page(ctx) })
	})
}

func (s *setting) drawn() report.Formula {
	return report.Formula{Text: s.Root.Text, Variables: s.Variables, Problem: s.problem}
}

func (c comparison) drawn(formula *report.Formula) report.Comparison {
	return report.Comparison{
		Description: c.description, Start: c.start, Lowest: c.lowest, Traces: c.traces, Scores: c.losses, Finish: c.finish, Formula: formula,
	}
}
