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
	bounds    string
	subjectTo []string
	maximize  bool
	trace     traceFlag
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
  nadir minimize 'x*exp(-x)' --maximize --bounds x=0:
  nadir minimize 'x^2 + y^2' --subject-to 'x*y >= 1' --subject-to 'x = 2*y'`

	c.add(command, string(linear.Auto),
		fmt.Sprintf("run from `N` starts (default 1, or %d unless --start gives every variable)", defaultStarts))
	command.Flags().StringVar(&c.bounds, "bounds", "", "where the variables may lie: `NAME=LOW:HIGH,...`; an end may be left out")
	command.Flags().StringArrayVar(&c.subjectTo, "subject-to", nil, "a `CONSTRAINT` with =, <= or >=; may be repeated")
	command.Flags().BoolVar(&c.maximize, "maximize", false, "find the greatest value instead")
	c.trace.addFlag(command.Flags(), "trace", "write the start and every iterate to the CSV `FILE`")
	command.Flags().BoolVar(&c.json, "json", false, "print the outcome as JSON")
}

func (c *minimizeCommand) resolve(command *cobra.Command, args []string) error {
	return errors.Join(c.descentFlags.resolve(command, args), c.trace.checkNamed(command.Flags()))
}

func (c *minimizeCommand) run(ctx context.Context, args []string) error {
	s, err := readFormula(c.console, args[0], c.start, c.bounds, c.subjectTo...)
	if err != nil {
		return err
	}
	if err := c.checkDestinations(nil, c.report.destination, c.trace.destination); err != nil {
		return err
	}
	if err := checkEnding(c.trace.flag, c.trace.path, ".csv"); err != nil {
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
	var survey optimize.Survey
	var outcome error
	traced := c.trace.during(s, c.maximize, c.settings(), func(settings optimize.Settings) {
		survey, outcome = optimize.BestOf(ctx, problem, starts, cmp.Or(c.method, s.method()), settings)
	})
	if c.maximize {
		survey.Best = survey.Best.Negated()
		for i, m := range survey.Minima {
			survey.Minima[i].Result = m.Negated()
		}
	}
	if survey.Best.X == nil || survey.Best.Status == optimize.Failed {
		return errors.Join(traced, outcome)
	}
	printed := c.print(surveyObject(survey, s.Variables), func(p *page) { describeSurvey(p, survey, s, c.maximize) })
	drawn := report.Minimum{Formula: s.forReport(), Survey: survey, Runs: c.report.runs, Maximize: c.maximize}
	return errors.Join(printed, traced, c.report.write(ctx, c.console, drawn.Page), outcome)
}

func surveyObject(survey optimize.Survey, names []string) object {
	minima := lists.Map(survey.Minima, func(m optimize.Minimum) object {
		return object{{"value", orNull(m.F)}, {"point", assignment(names, m.X)}, {"starts", m.Count}}
	})
	best := survey.Best
	found := object{{"value", orNull(best.F)}, {"point", assignment(names, best.X)}}
	if best.Multipliers != nil {
		found = append(found, member{"multipliers", lists.Map(best.Multipliers, orNull)}, member{"violation", orNull(best.Violation)})
	}
	return descentObject(best, append(found, member{"starts", len(survey.Runs)}, member{"minima", minima}))
}

func describeSurvey(p *page, survey optimize.Survey, s *formulaProblem, maximize bool) {
	best, one, many := survey.Best, "minimum", "minima"
	if maximize {
		one, many = "maximum", "maxima"
	}
	switch {
	case best.Status == optimize.Converged:
		p.linef("A local %s is %s, at", one, tenDigits(best.F))
	case best.Violation > 0:
		p.linef("The run ended with a constraint broken by %.3g. The value there is %s, at", best.Violation, tenDigits(best.F))
	default:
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
	if best.Status == optimize.Converged && best.Multipliers != nil {
		p.linef("Multipliers, or how the %s changes for each unit added to a right side:", one)
		for i, c := range s.problem.Constraints {
			p.line("  "+c.Name, fmt.Sprintf("%.7g", best.Multipliers[i]))
		}
		p.line()
	}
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
