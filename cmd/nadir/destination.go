package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nadir/nadir/table/read"
)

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
