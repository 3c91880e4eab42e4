package main

import (
	"fmt"
	"strings"

	"github.com/nadir/nadir/graph"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

func (r graphResult) strongest() []graph.Edge {
	return r.graph.Edges[:min(r.flags.top, len(r.graph.Edges))]
}

func (r graphResult) pairs() int { return len(r.graph.Names) * (len(r.graph.Names) - 1) / 2 }

func (r graphResult) imputed() (columns []table.Decision) {
	for j, missing := range r.covariance.Missing() {
		if missing > 0 {
			columns = append(columns, table.Decision{Column: r.graph.Names[j], Kind: table.Number, Missing: missing})
		}
	}
	return columns
}

func (r graphResult) object() object {
	g := r.graph
	strongest := lists.Map(r.strongest(), func(e graph.Edge) object {
		return object{{"from", g.Names[e.From]}, {"to", g.Names[e.To]}, {"partial_correlation", e.Partial}}
	})
	return object{
		{"status", g.Status}, {"objective", orNull(g.Objective)}, {"gap", orNull(g.Gap)}, {"edges", len(g.Edges)}, {"l1", g.L1},
		{"standardized", !r.flags.options.NoStandardize}, unlessZero("rows", r.covariance.Rows()), {"variables", g.Names},
		{"components", len(g.Components)}, {"iterations", g.Iterations}, {"strongest", strongest},
		unlessZero("imputed", r.imputed()), unlessZero("left_out", r.leftOut), unlessZero("choice", r.choice), unlessZero("saved", r.saved),
	}
}

func (r graphResult) describe(p *page) {
	r.describeVariables(p)
	r.describePenalty(p)
	r.describeEdges(p)

	g := r.graph
	outcome, files := "Converged", "Saved to"
	if g.Status != optimize.Converged {
		outcome, files = fmt.Sprintf("Not converged (%s)", g.Status), "The best graph so far is in"
	}
	p.linef("%s after %s.", outcome, count(g.Iterations, "iteration"))
	if g.Gap < vacuousGap { // a graph with no edges has an objective of 1 for each variable
		p.linef("The objective, %.9g, is proven within %.2g per variable of the optimum.", g.Objective, g.Gap)
	} else {
		describeUnproven(p, g.Objective)
	}
	if r.saved != nil {
		p.linef("%s %s.", files, strings.Join(r.saved, ", "))
	}
}

func (r graphResult) describeVariables(p *page) {
	variables := count(len(r.graph.Names), "variable")
	if r.flags.covariance {
		p.line("A given matrix of " + variables)
	} else {
		p.linef("%s, %s", count(r.covariance.Rows(), "row"), variables)
	}
	p.list("imputed", lists.Map(r.imputed(), func(d table.Decision) string { return fmt.Sprintf("%s (%d missing)", d.Column, d.Missing) }))
	p.list("left out", lists.Map(r.leftOut, func(d table.Decision) string { return fmt.Sprintf("%s (%s)", d.Column, d.Kind) }))
	p.line()
}

func (r graphResult) describePenalty(p *page) {
	penalty := fmt.Sprintf("Penalty: l1 = %v on the correlations", r.graph.L1)
	if r.flags.options.NoStandardize {
		penalty = fmt.Sprintf("Penalty: l1 = %v on the covariances", r.graph.L1)
	}
	c := r.choice
	if c == nil {
		p.line(penalty)
		return
	}
	p.linef("%s, the best of %d by %s", penalty, len(c.Points), c.By)
	switch {
	case len(c.Points) == 1:
	case c.Best == 0 && !r.flags.crossValidate:
		p.line("  No edge earns its place. A smaller --ebic-gamma, or --cv, asks less of them.")
	case c.Best == len(c.Points)-1 && len(r.graph.Edges) < r.pairs():
		p.line("  It is the smallest tried, so a smaller one may do better.")
	}
}

func (r graphResult) describeEdges(p *page) {
	g := r.graph
	var shape string
	switch {
	case g.Status != optimize.Converged: // the components describe the optimum, and not this graph
	case len(g.Components) == 1:
		shape = ", all connected"
	default:
		shape = fmt.Sprintf(", in %d components, the largest of %s", len(g.Components), count(len(g.Components[0]), "variable"))
	}
	p.linef("Graph: %s of %d possible%s", count(len(g.Edges), "edge"), r.pairs(), shape)
	p.line()
	if len(r.strongest()) == 0 {
		return
	}
	p.line("Strongest edges", "", "partial correlation")
	for _, e := range r.strongest() {
		p.line("  "+g.Names[e.From], g.Names[e.To], signed(e.Partial))
	}
	p.line()
}
