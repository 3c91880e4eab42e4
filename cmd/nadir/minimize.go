package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report"
)

const defaultStarts = 20

type minimizeCommand struct {
	*app
	descentFlags
	bounds   string
	maximize bool
}

func (c *minimizeCommand) define(command *cobra.Command) {
	command.Use = "minimize FORMULA"
	command.Short = "Minimise a formula"
	command.Long = `Find a local minimum of FORMULA, with exact derivatives, as precisely as float64 allows.

With no --start, or with --starts, it runs from several seeded random starts,
answers with the best, and lists the distinct minima that it found.

` + formulaHelp
	command.Example = `  nadir minimize '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1
  nadir minimize '(x^2+y-11)^2 + (x+y^2-7)^2'
  nadir minimize 'x*exp(-x)' --maximize --bounds x=0:`

	c.add(command, string(linear.Auto),
		fmt.Sprintf("run from `N` starts (default 1, or %d unless --start gives every variable)", defaultStarts))
	command.Flags().StringVar(&c.bounds, "bounds", "", "where the variables may lie: `NAME=LOW:HIGH,...`; an end may be left out")
	command.Flags().BoolVar(&c.maximize, "maximize", false, "find the greatest value instead")
	command.Flags().BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

func (c *minimizeCommand) run(ctx context.Context, args []string) error {
	s, err := readFormula(c.console, args[0], c.start, c.bounds)
	if err != nil {
		return err
	}
	if err := c.checkDestinations(nil, c.report.destination); err != nil {
		return err
	}
	if c.starts == 0 && slices.ContainsFunc(s.given, math.IsNaN) {
		c.starts = defaultStarts
	}
	starts, err := s.starts(ctx, max(c.starts, 1), c.seed)
	if err != nil {
		return err
	}
	problem := s.problem
	if c.maximize {
		problem = optimize.Negate(problem)
	}
	c.progress.say("minimising")
	survey, outcome := optimize.BestOf(ctx, problem, starts, cmp.Or(c.method, s.method()), c.settings())
	if c.maximize {
		survey.Best.F = 0 - survey.Best.F // never −0
		for i := range survey.Minima {
			survey.Minima[i].F = 0 - survey.Minima[i].F
		}
	}
	if survey.Best.X == nil || survey.Best.Status == optimize.Failed {
		return outcome
	}
	printed := c.print(surveyObject(survey, s.Variables), func(p *page) { describeSurvey(p, survey, s, c.maximize) })
	drawn := report.Minimum{Formula: s.forReport(), Survey: survey, Runs: c.report.runs, Maximize: c.maximize}
	return errors.Join(printed, c.report.write(ctx, c.console, drawn.Page), outcome)
}

func surveyObject(survey optimize.Survey, names []string) object {
	minima := lists.Map(survey.Minima, func(m optimize.Minimum) object {
		return object{{"value", orNull(m.F)}, {"point", assignment(names, m.X)}, {"starts", m.Count}}
	})
	return descentObject(survey.Best, object{
		{"value", orNull(survey.Best.F)}, {"point", assignment(names, survey.Best.X)}, {"starts", len(survey.Runs)}, {"minima", minima},
	})
}

func describeSurvey(p *page, survey optimize.Survey, s *formulaProblem, maximize bool) {
	best, one, many := survey.Best, "minimum", "minima"
	if maximize {
		one, many = "maximum", "maxima"
	}
	if best.Status == optimize.Converged {
		p.linef("A local %s is %s, at", one, tenDigits(best.F))
	} else {
		p.linef("The best value reached is %s, at", tenDigits(best.F))
	}
	for j, name := range s.Variables {
		cells := []string{"  " + name, tenDigits(best.X[j])}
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
			unconverged -= m.Count
			if i < most {
				p.line("  "+tenDigits(m.F), count(m.Count, "start"), brief(s.Variables, m.X))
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
	describeDescent(p, best, 1)
}
