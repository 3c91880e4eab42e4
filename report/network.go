package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/report/internal/plot"
)

func (f Fit) addNetworkFacts(p *Page, n *neural.Model) {
	var units []string
	for _, count := range n.Hidden() {
		units = append(units, english.Sprint(count))
	}
	p.addFact("Hidden units", fmt.Sprintf("%s, %s", strings.Join(units, " → "), n.Activation))
	if !neural.Reconstructs(n.Family) {
		p.addFact("Loss", string(n.Family))
	}
	if sparsity := f.Model.Training().Sparsity; sparsity != nil {
		p.addFact("Sparsity", fmt.Sprintf("%s × %s", number(sparsity.Weight, 3), strings.ToUpper(string(sparsity.Kind))))
	}
}

// iteration returns the word for one of the solver's iterations.
func (f Fit) iteration() string {
	if slices.Contains([]linear.Solver{linear.Adam, linear.SGD, linear.SVRG}, f.Model.Training().Solver) {
		return "epoch"
	}
	return "iteration"
}

// addLearning shows a network's objective, and the loss of the rows that stopped any model early.
func (f Fit) addLearning(p *Page) {
	if len(f.Steps) < 2 {
		return
	}
	unit, network := f.iteration(), f.Model.Network() != nil
	chart := plot.Chart{X: plot.Axis{Title: capital(unit), Whole: true}, Y: plot.Axis{Title: "Loss", Log: true}, Class: "tall"}
	add := func(name string, i int, loss func(compare.Step) float64) {
		points := along(f.Steps, func(s compare.Step) float64 { return float64(s.Iteration) }, loss)
		chart.Y.Log = chart.Y.Log && positive(points)
		chart.Add(name, plot.Line, seriesClass(i), points...)
	}
	var captions []string
	if network { // a linear model's objective is in other units than its held-out loss
		add("training rows", 0, objective)
		captions = append(captions, "The training loss includes the weight decay.")
	}
	if f.Model.Training().EarlyStop != nil || !network {
		add("held-out rows", 1, func(s compare.Step) float64 { return s.Validation })
		// A run that was resumed may have had its best before these steps.
		if status := f.Model.Training().Status; f.Steps[0].Iteration == 0 && (status == optimize.Stopped || status == optimize.Limit) {
			best := slices.MinFunc(f.Steps, func(a, b compare.Step) int { return cmp.Compare(a.Validation, b.Validation) })
			chart.Marks = []plot.Mark{{Point: plot.Point{X: float64(best.Iteration), Y: math.NaN()}, Label: "kept"}}
			captions = append(captions, "The model that was kept had the least held-out loss.")
		}
	}
	p.add("Training", "", figure{Title: "Learning curve", Caption: strings.Join(captions, " "), Chart: chart.Draw()})
}
