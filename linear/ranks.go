package linear

import (
	"errors"
	"fmt"
	"slices"
)

// checkRanks refuses shares that do not go together, and the solvers that need all the rows in one process.
func (d Data) checkRanks(solver Solver) error {
	if d.Ranks == nil {
		return nil
	}
	if _, cols := d.X.Dims(); d.Ranks.Any(d.Ranks.Max([]float64{float64(cols)}) != float64(cols)) {
		return errors.New("the ranks have different numbers of features")
	}
	if slices.Contains([]Solver{CD, DualCD, ProxNewton}, solver) {
		return fmt.Errorf("the solver %s takes one row or column at a time, so it cannot work across ranks; use %s, or under L1 %s", solver, LBFGS, OWLQN)
	}
	return nil
}

// alikeOnAllRanks gives a share the lists that others have, so that no rank skips a sum for lack of one.
func (d Data) alikeOnAllRanks() Data {
	for _, list := range []struct {
		values  *[]float64
		neutral float64
	}{{&d.Y, 0}, {&d.Weights, 1}, {&d.Offsets, 0}} {
		if d.Ranks.Any(*list.values != nil) && *list.values == nil {
			*list.values = slices.Repeat([]float64{list.neutral}, len(d.Y))
		}
	}
	return d
}

// OWLQN is the solver that [Auto] takes for an L1 penalty or bounds if the rows are shared among ranks.
const OWLQN Solver = "owlqn"
