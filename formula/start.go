package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/optimize"
)

// Compile reads a formula, and a start such as "x=-1.2,y=1" that gives every
// variable a value. It returns the problem, the start and the variables' names.
func Compile(text, start string) (problem optimize.Problem, x []float64, names []string, err error) {
	f, err := Parse(text)
	if err != nil {
		return problem, nil, nil, err
	}
	if len(f.Variables) == 0 {
		return problem, nil, nil, errors.New("the formula has no variables")
	}
	if x, err = Values(start, f.Variables); err != nil {
		return problem, nil, nil, fmt.Errorf("the start: %w", err)
	}
	if j := slices.IndexFunc(x, math.IsNaN); j >= 0 {
		return problem, nil, nil, fmt.Errorf("the start has no value for %s", f.Variables[j])
	}
	return f.Problem(), x, f.Variables, nil
}

// Values reads a list such as "x=-1.2,y=1". It returns a value for each of
// names, which is NaN for one that the list leaves out.
func Values(list string, names []string) ([]float64, error) {
	values := slices.Repeat([]float64{math.NaN()}, len(names))
	return values, eachEntry(list, names, "NAME=VALUE", func(j int, text string) (err error) {
		if values[j], err = readNumber(text); math.IsInf(values[j], 0) {
			return errors.New("the value is not finite")
		}
		return err
	})
}

// Bounds reads a list such as "x=-inf:2,y=0:". It returns bounds for each of
// names, which are infinite where the list gives none.
func Bounds(list string, names []string) (lower, upper []float64, err error) {
	lower = slices.Repeat([]float64{math.Inf(-1)}, len(names))
	upper = slices.Repeat([]float64{math.Inf(1)}, len(names))
	return lower, upper, eachEntry(list, names, "NAME=LOW:HIGH", func(j int, text string) error {
		low, high, found := strings.Cut(text, ":")
		if !found {
			return errors.New("bounds are written LOW:HIGH")
		}
		var lowErr, highErr error
		lower[j], lowErr = readNumber(cmp.Or(strings.TrimSpace(low), "-inf"))
		upper[j], highErr = readNumber(cmp.Or(strings.TrimSpace(high), "inf"))
		if err := cmp.Or(lowErr, highErr); err != nil {
			return err
		}
		if lower[j] > upper[j] || math.IsInf(lower[j], 1) || math.IsInf(upper[j], -1) {
			return errors.New("no number lies within these bounds")
		}
		return nil
	})
}

// eachEntry hands the text after each "name=" in a list to read, with the name's index.
func eachEntry(list string, names []string, form string, read func(j int, text string) error) error {
	inQuotes := false
	entries := strings.FieldsFunc(strings.TrimSpace(list), func(r rune) bool {
		inQuotes = inQuotes != (r == '`')
		return r == ',' && !inQuotes
	})
	seen := make([]bool, len(names))
	for _, entry := range entries {
		split := strings.LastIndexByte(entry, '=')
		if split < 0 {
			return fmt.Errorf("%q is not of the form %s", entry, form)
		}
		name := strings.Trim(strings.TrimSpace(entry[:split]), "`")
		j := slices.Index(names, name)
		switch {
		case j < 0:
			return fmt.Errorf("%q is not among the unknowns, which are %s", name, strings.Join(names, ", "))
		case seen[j]:
			return fmt.Errorf("%s is given twice", name)
		}
		seen[j] = true
		if err := read(j, entry[split+1:]); err != nil {
			return fmt.Errorf("in %q: %w", entry, err)
		}
	}
	return nil
}

func readNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return value, nil
}
