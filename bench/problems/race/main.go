// Command race is the Go half of bench/optimizers.py. For each standard problem it prints a line of JSON with
// the runs of Nadir and gonum. It then evaluates that problem for scipy, so that all three see the very same function.
//
// A request is a byte that is 1, and then x. The answer is the value and gradient of the function and of each
// constraint, all in little-endian float64. A byte that is 0 moves on to the next problem.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"log"
	"math"
	"os"
	"slices"

	gonum "gonum.org/v1/gonum/optimize"

	"github.com/nadir/nadir/bench/problems"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/optimize"
)

var sets = map[string][]problems.Problem{
	"small":             slices.Concat(problems.MoreGarbowHillstrom(), problems.Bounded()),
	"1000":              problems.Large(1000),
	"10000":             problems.Large(10_000),
	"constrained":       problems.HockSchittkowski(),
	"other-small":       problems.FromFurther(),
	"other-1000":        problems.OtherLarge(1000),
	"other-10000":       problems.OtherLarge(10_000),
	"other-constrained": problems.OtherHockSchittkowski(),
	"mixed":             problems.Mixed(),
	"held-out":          problems.HeldOut(),
}

type run struct {
	X           []float64
	Converged   bool
	Evaluations int
}

type report struct {
	Name                        string
	Start, Minima, Lower, Upper []float64
	Limits                      [][]float64 // of each constraint
	Nadir, Gonum                *run
}

func main() {
	if len(os.Args) != 2 || sets[os.Args[1]] == nil {
		log.Fatal("run this through bench/optimizers.py")
	}
	requests := bufio.NewReader(os.Stdin)
	for _, p := range sets[os.Args[1]] {
		r := report{p.Name, p.Start, p.Minima, finite(p.Lower), finite(p.Upper), nil, byNadir(p), byGonum(p)}
		for _, c := range p.Constraints {
			r.Limits = append(r.Limits, finite([]float64{c.Lower, c.Upper}))
		}
		if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
			log.Fatal(err)
		}
		if err := serve(p, requests); err != nil {
			log.Fatal(err)
		}
	}
}

// finite stands the largest float64 in for infinity, which JSON lacks.
func finite(x []float64) []float64 {
	return lists.Map(x, func(v float64) float64 { return min(max(v, -math.MaxFloat64), math.MaxFloat64) })
}

// byNadir withholds any Hessian, which the others could not use.
func byNadir(p problems.Problem) *run {
	got, _ := optimize.Minimize(context.Background(), p.WithoutHessians(), p.Start, nil, optimize.Settings{})
	return &run{got.X, got.Status == optimize.Converged, got.Evaluations}
}

// byGonum returns nil if there are bounds or constraints, which gonum does not take.
func byGonum(p problems.Problem) *run {
	if p.Lower != nil || p.Constraints != nil {
		return nil
	}
	var r run
	var last *optimize.Point // its L-BFGS asks for the value and then the gradient, which count as one evaluation
	got, err := gonum.Minimize(gonum.Problem{
		Func: func(x []float64) float64 {
			r.Evaluations++
			last, _ = p.At(context.Background(), x)
			return last.F
		},
		Grad: func(grad, _ []float64) { copy(grad, last.Grad) },
	}, p.Start, &gonum.Settings{
		GradientThreshold: 1e-10, MajorIterations: 10_000,
		Converger: &gonum.FunctionConverge{Absolute: 1e-15, Relative: 1e-15, Iterations: 1},
	}, &gonum.LBFGS{})
	r.X, r.Converged = got.X, err == nil && !got.Status.Early()
	return &r
}

func serve(p problems.Problem, requests *bufio.Reader) error {
	for {
		if more, err := requests.ReadByte(); more == 0 {
			return err
		}
		x := make([]float64, len(p.Start))
		if err := binary.Read(requests, binary.LittleEndian, x); err != nil {
			return err
		}
		for _, c := range append([]optimize.Constraint{{At: p.At}}, p.Constraints...) {
			if err := answer(os.Stdout, c, x); err != nil {
				return err
			}
		}
	}
}

func answer(w io.Writer, c optimize.Constraint, x []float64) error {
	if c.Of == nil {
		c.Of = lists.UpTo(len(x))
	}
	at, err := c.At(context.Background(), kernel.Pick(x, c.Of))
	if err != nil {
		return err
	}
	row := append([]float64{at.F}, make([]float64, len(x))...)
	for k, j := range c.Of {
		row[1+j] = at.Grad[k]
	}
	return binary.Write(w, binary.LittleEndian, row)
}
