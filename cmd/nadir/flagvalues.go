package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
)

// given tells the library which of its options the command line has.
func given(flags *pflag.FlagSet) func(option.Name) bool {
	return func(name option.Name) bool { return flags.Changed(strings.TrimPrefix(name.Flag, "--")) }
}

func require(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}

func oneOf(flag, value string, allowed ...string) error {
	return require(slices.Contains(allowed, value), fmt.Sprintf("--%s takes one of %s, not %q", flag, lists.Join(allowed), value))
}

// assignments reads items of the form NAME=VALUE. A name may have = in it too, as a level's does.
func assignments[T any](usage string, items []string, parse func(string) (T, bool)) (map[string]T, error) {
	values := map[string]T{}
	for _, item := range items {
		at := strings.LastIndex(item, "=")
		value, ok := parse(item[at+1:])
		if at <= 0 || !ok {
			return nil, fmt.Errorf("%s, not %q", usage, item)
		}
		if _, repeated := values[item[:at]]; repeated {
			return nil, fmt.Errorf("%s, and has %q twice", usage, item[:at])
		}
		values[item[:at]] = value
	}
	return values, nil
}

// nonNegative reads a finite number that is not negative.
func nonNegative(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value >= 0 && !math.IsInf(value, 1)
}

// choose makes the parser of a flag that names one of some values.
func choose[T any](target *T, values map[string]T) func(string) error {
	return func(name string) error {
		value, ok := values[name]
		*target = value
		return require(ok, "it takes one of "+lists.Join(slices.Sorted(maps.Keys(values))))
	}
}

// borrowFlags adds the named flags of another set.
func borrowFlags(to, from *pflag.FlagSet, names ...string) {
	for _, name := range names {
		to.AddFlag(from.Lookup(name))
	}
}
