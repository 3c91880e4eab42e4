// Package leastsq solves large nonlinear least squares, such as a bundle adjustment or a pose graph, in
// which each block of residuals depends on a few of the parameters.
//
// Write each kind of [Residual] once, add its blocks to a [Problem], and hand that to [Solve].
// Time and memory follow the Jacobian's non-zeros. For a curve with few parameters, see package curve.
package leastsq

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/marquardt"
)

// A Residual is one kind of misfit, such as that of a point in a picture.
type Residual struct {
	// Func returns the residuals of a block, given its parameters and its data. It is written as if for one
	// block, but is given many at once: each Value has an element for each, and they must not be mixed.
	// It may be called from several goroutines at a time.
	Func func(x, data []autodiff.Value) []autodiff.Value
	// Loss applies to the sum of each block's squared residuals.
	Loss Loss
}

// A Problem is half the sum of its blocks' losses. The zero value has no blocks.
type Problem struct {
	// Lower and Upper bound the parameters, and may be infinite. Each is nil if there is none.
	Lower, Upper []float64
	// Fixed lists the parameters that keep their values from the start.
	Fixed []int

	batches []*batch
	open    map[*Residual]*batch // the latest of each kind
	blocks  int
	largest int // of the parameters' indices
	err     error
}

// A batch is some blocks of one kind, which are recorded together.
type batch struct {
	*Residual
	numbers    []int32     // of its blocks, in the order in which all were added
	width      int         // the number of each one's parameters
	parameters []int32     // block after block
	data       [][]float64 // each with a value for every block
}

// batchBlocks keeps a tape in cache, and its memory independent of the problem's size.
const batchBlocks = 256

// Add adds a block that depends on the parameters with the given indices, and on some constants. It copies both.
// All blocks of a kind must have as many of each. [Solve] reports any mistake.
func (p *Problem) Add(kind *Residual, parameters []int, data ...float64) {
	b := p.open[kind]
	if err := checkBlock(kind, b, parameters, data); err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("block %d: %w", p.blocks, err))
		return
	}
	if b == nil || len(b.numbers) == batchBlocks {
		b = &batch{Residual: kind, width: len(parameters), data: make([][]float64, len(data))}
		if p.batches = append(p.batches, b); p.open == nil {
			p.open = map[*Residual]*batch{}
		}
		p.open[kind] = b
	}
	b.numbers = append(b.numbers, int32(p.blocks))
	for _, j := range parameters {
		b.parameters, p.largest = append(b.parameters, int32(j)), max(p.largest, j)
	}
	for k, value := range data {
		b.data[k] = append(b.data[k], value)
	}
	p.blocks++
}

func checkBlock(kind *Residual, earlier *batch, parameters []int, data []float64) error {
	switch {
	case kind == nil || kind.Func == nil:
		return errors.New("its residual has no function")
	case len(parameters) == 0:
		return errors.New("it has no parameters")
	case slices.Min(parameters) < 0:
		return fmt.Errorf("it has the parameter %d, and they are numbered from 0", slices.Min(parameters))
	case earlier != nil && (len(parameters) != earlier.width || len(data) != len(earlier.data)):
		return fmt.Errorf("it has %d parameters and %d constants, and others of its kind have %d and %d",
			len(parameters), len(data), earlier.width, len(earlier.data))
	}
	return nil
}

func (p *Problem) bounds() marquardt.Bounds { return marquardt.Bounds{Lower: p.Lower, Upper: p.Upper} }

func parameterName(j int) string { return "parameter " + strconv.Itoa(j) }

// check refuses a problem that is malformed, or does not fit the start.
func (p *Problem) check(start []float64) error {
	if err := cmp.Or(p.err, p.bounds().Check(len(start), parameterName)); err != nil {
		return err
	}
	switch j := slices.IndexFunc(start, kernel.NotFinite); {
	case p.blocks == 0:
		return errors.New("the problem has no blocks")
	case p.largest >= len(start):
		return fmt.Errorf("a block has parameter %d, and the start has only %d", p.largest, len(start))
	case j >= 0:
		return fmt.Errorf("parameter %d is %v at the start", j, start[j])
	}
	for _, j := range p.Fixed {
		if j < 0 || j >= len(start) {
			return fmt.Errorf("parameter %d is fixed, and the start has only %d", j, len(start))
		}
		if lower, upper := p.bounds().Of(j); start[j] < lower || start[j] > upper {
			return fmt.Errorf("parameter %d is fixed at %v, outside its bounds", j, start[j])
		}
	}
	for _, b := range p.batches {
		if err := b.Loss.Check(); err != nil {
			return fmt.Errorf("block %d: %w", b.numbers[0], err)
		}
	}
	return nil
}
