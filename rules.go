package nadir

import (
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
)

// rules collects what is wrong with some options.
type rules struct {
	given   func(option.Name) bool // on purpose, so that zero is a value and not the default
	ignored map[option.Name]bool   // these may have any value
	broken  []error
}

func (r *rules) err() error { return errors.Join(r.broken...) }

func (r *rules) refuse(format string, args ...any) {
	r.broken = append(r.broken, option.Errorf(format, args...))
}

func (r *rules) require(holds bool, format string, args ...any) {
	if !holds {
		r.refuse(format, args...)
	}
}

// ifGiven is a rule for an option that the fit would otherwise ignore.
func (r *rules) ifGiven(name option.Name, holds bool, format string, args ...any) {
	r.require(holds || !r.given(name), format, args...)
}

// inRange is a rule for a number whose zero stands for its default.
func (r *rules) inRange(name option.Name, value float64, holds bool, must string) {
	r.require(holds || value == 0 && !r.given(name) || r.ignored[name], "%s must be %s", name, must)
}

func (r *rules) positive(name option.Name, value float64) {
	r.inRange(name, value, value > 0 && !math.IsInf(value, 1), "above 0 and finite")
}

func (r *rules) share(name option.Name, value float64) {
	r.inRange(name, value, value > 0 && value < 1, "between 0 and 1")
}

func (r *rules) count(name option.Name, value int) {
	r.inRange(name, float64(value), value > 0, "at least 1")
}

// oneOf is a rule for a name, which is empty for the default.
func oneOf[T ~string](r *rules, name option.Name, value T, choices []T) {
	holds := value == "" || slices.Contains(choices, value) || r.ignored[name]
	r.require(holds, notAChoice, name, lists.Join(choices), value)
}

const notAChoice = "%s takes one of %s, not %q"
