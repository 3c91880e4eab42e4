package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

const defaultStarts = 20

type minimizeFlags struct {
	descentFlags
	bounds   string
	maximize bool
}

func (a *app) minimizeCommand() *cobra.Command {
	var f minimizeFlags
	command := &cobra.Command{
		Use:   "minimize FORMULA",
		Short: "Minimise a formula",
		Long: `Find a local minimum of FORMULA, with exact derivatives, as precisely as float64 allows.

With no --start, or with --starts, it runs from several seeded random starts,
answers with the best, and lists the distinct minima that it found.

` + formulaHelp,
		Example: `  nadir minimize '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1
  nadir minimize '(x^2+y-11)^2 + (x+y^2-7)^2'
  nadir minimize 'x*exp(-x)' --maximize --bounds x=0:`,
		Args: arguments("FORMULA"),
		PreRunE: func(command *cobra.Command, _ []string) error {
			return f.resolve(command.Flags(), string(linear.Auto))
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return a.minimize(ctx, args[0], f) }),
	}
	f.add(command, string(linear.Auto), fmt.Sprintf("run from `N` starts (default 1, or %d unless --start gives every variable)", defaultStarts))
	command.Flags().StringVar(&f.bounds, "bounds", "", "where the variables may lie: `NAME=LOW:HIGH,...`; an end may be left out")
	command.Flags().BoolVar(&f.maximize, "maximize", false, "find the greatest value instead")
	command.Flags().BoolVar(&a.json, "json", false, "print the outcome as JSON")
	return command
}

func (a *app) minimize(ctx context.Context, text string, f minimizeFlags) error {
	s, err := a.readFormula(text, f.start, f.bounds)
	if err != nil {
		return err
	}
	if err := a.checkDestinations(nil, f.report.destination()); err != nil {
		return err
	}
	if f.starts == 0 && slices.ContainsFunc(s.given, math.IsNaN) {
		f.starts = defaultStarts
	}
	starts, err := s.starts(ctx, max(f.starts, 1), f.seed)
	if err != nil {
		return err
	}
	problem := s.problem
	if f.maximize {
		problem = optimize.Negate(problem)
	}
	a.progress.say("minimising")
	survey, outcome := optimize.BestOf(ctx, problem, starts, cmp.Or(f.method, s.method()), f.settings())
	if f.maximize {
		turnOver(&survey)
	}
	if survey.Best.X == nil || survey.Best.Status == optimize.Failed {
		return outcome
	}
	drawn := report.Minimum{Formula: s.drawn(), Survey: survey, Runs: f.report.runs, Maximize: f.maximize}
	return errors.Join(a.reportSurvey(survey, s, f.maximize), a.writeReport(ctx, f.report, drawn.Page), outcome)
}

func (a *app) reportSurvey(survey optimize.Survey, s *setting, maximize bool) error {
	if a.json {
		return a.printJSON(surveyObject(survey, s.Variables))
	}
	var p page
	p.describeSurvey(survey, s, maximize)
	return a.print(&p)
}

// turnOver makes a survey of −f one of f.
func turnOver(survey *optimize.Survey) {
	survey.Best.F = 0 - survey.Best.F // never −0
	for i := range survey.Minima {
		survey.Minima[i].F = 0 - survey.Minima[i].F
	}
}

func surveyObject(survey optimize.Survey, names []string) any {
	type place struct {
		Value *float64   `json:"value"`
		Point assignment `json:"point"`
	}
	type found struct {
		place
		Starts int `json:"starts"`
	}
	minima := []found{}
	for _, m := range survey.Minima {
		minima = append(minima, found{place{orNull(m.F), assignment{names, m.X}}, m.Count})
	}
	return struct {
		descent
		place
		Starts int     `json:"starts"`
		Minima []found `json:"minima"`
	}{descentOf(survey.Best), place{orNull(survey.Best.F), assignment{names, survey.Best.X}}, len(survey.Runs), minima}
}

func (p *page) describeSurvey(survey optimize.Survey, s *setting, maximize bool) {
	best, one, many := survey.Best, "minimum", "minima"
	if maximize {
		one, many = "maximum", "maxima"
	}
	if best.Status == optimize.Converged {
		p.linef("A local %s is %s, at", one, precisely(best.F))
	} else {
		p.linef("The best value reached is %s, at", precisely(best.F))
	}
	for j, name := range s.Variables {
		cells := []string{"  " + name, precisely(best.X[j])}
		if s.problem.Lower != nil && (best.X[j] == s.problem.Lower[j] || best.X[j] == s.problem.Upper[j]) {
			cells = append(cells, "on its bound")
		}
		p.line(cells...)
	}
	p.line()
	if len(survey.Runs) > 1 {
		const most = 10
		p.linef("Distinct %s from %d starts: %d", many, len(survey.Runs), len(survey.Minima))
		unconverged := len(survey.Runs)
		for i, m := range survey.Minima {
			if unconverged -= m.Count; i < most {
				p.line("  "+precisely(m.F), count(m.Count, "start"), assignment{s.Variables, m.X}.brief())
			}
		}
		if len(survey.Minima) > most {
			p.linef("  and %d more, which --json lists", len(survey.Minima)-most)
		}
		if unconverged > 0 {
			p.linef("%s did not converge.", count(unconverged, "run"))
		}
		p.line()
	}
	p.describeDescent(best, 1)
}
