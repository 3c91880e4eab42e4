package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/read"
)

// A destination is a file that a command may write, and the flag that named it.
type destination struct{ flag, path string }

// checkDestinations is [checkDestination] for a command's several outputs, which
// must also differ from each other. It passes over those that were not asked for.
func checkDestinations(inputs []string, outputs ...destination) error {
	outputs = slices.DeleteFunc(outputs, func(d destination) bool { return d.path == "" })
	for i, output := range outputs {
		for _, earlier := range outputs[:i] {
			if samePlace(earlier.path, output.path) {
				return fmt.Errorf("%s and %s would both write %s; give them different files", earlier.flag, output.flag, output.path)
			}
		}
		if err := checkDestination(output.flag, output.path, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// checkDestination refuses, before any long work, an output that could not be
// written or that would replace one of the inputs. The flag is the one that named it.
func checkDestination(flag, output string, inputs ...string) error {
	if output == "" || output == "-" {
		return fmt.Errorf("%s needs the name of a file", flag)
	}
	existing, err := os.Stat(output)
	if err == nil && existing.IsDir() {
		return fmt.Errorf("%s is a directory; %s needs the name of a file", output, flag)
	}
	if err == nil && !existing.Mode().IsRegular() {
		return nil
	}
	for _, input := range expanded(inputs) {
		source, _ := os.Stat(input) // a missing input is reported when it is read
		if input == "-" {
			source, _ = os.Stdin.Stat()
		}
		if os.SameFile(existing, source) {
			return fmt.Errorf("%s is an input, and writing to it would destroy it; choose another with %s", output, flag)
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(output), ".nadir-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", output, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// samePlace reports whether two paths lead to one file, which need not exist yet.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// expanded replaces patterns by their files. Any fault is reported when they are read.
func expanded(names []string) (paths []string) {
	for _, name := range names {
		matches, _ := read.Expand(name)
		paths = append(paths, matches...)
	}
	return paths
}

// partialName is where a model that did not converge goes, so that it never replaces one that did.
func partialName(output string) string {
	extension := filepath.Ext(output)
	return strings.TrimSuffix(output, extension) + ".partial" + extension
}
