package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/table/read"
)

// A destination is a file that a command may write, and the flag that named it.
type destination struct{ flag, path string }

// An outputError is the failure of one of a command's outputs. The command goes on to the others, and then exits with 1.
type outputError struct{ error }

// failedOutput puts the flag that named an output on its error, if it has one.
func failedOutput(flag string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return outputError{fmt.Errorf("%s: %w", flag, err)}
}

// checkDestinations is [app.checkDestination] for a command's several outputs, which
// must also differ from each other. It passes over those that were not asked for.
func (a *app) checkDestinations(inputs []string, outputs ...destination) error {
	outputs = slices.DeleteFunc(slices.Compact(slices.Clone(outputs)), func(d destination) bool { return d.path == "" })
	for i, output := range outputs {
		for _, earlier := range outputs[:i] {
			if samePlace(earlier.path, output.path) {
				return fmt.Errorf("%s and %s would both write %s; give them different files", earlier.flag, output.flag, output.path)
			}
		}
		if err := a.checkDestination(output.flag, output.path, inputs...); err != nil {
			return err
		}
	}
	for _, output := range outputs {
		if endings, ok := flagEndings[output.flag]; ok {
			if err := checkEnding(output.flag, output.path, endings...); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkDestination refuses, before any long work, an output that could not be
// written or that would replace one of the inputs. The flag is the one that named it.
//
// If the output is standard output, what the command prints goes to standard error, so as not to spoil it.
func (a *app) checkDestination(flag, output string, inputs ...string) error {
	if output == "" || output == "-" {
		return fmt.Errorf("%s needs the name of a file", flag)
	}
	existing, err := os.Stat(output)
	if err == nil && existing.IsDir() {
		return fmt.Errorf("%s is a directory; %s needs the name of a file", output, flag)
	}
	if err == nil && existing.Mode().IsRegular() && isInput(existing, inputs) {
		return fmt.Errorf("%s is an input, and writing to it would destroy it; choose another with %s", output, flag)
	}
	if stdout, _ := os.Stdout.Stat(); os.SameFile(existing, stdout) && existing.Mode()&os.ModeCharDevice == 0 {
		a.stdout = a.stderr
	}
	return atomicfile.Check(output)
}

func isInput(file os.FileInfo, inputs []string) bool {
	return slices.ContainsFunc(expanded(inputs), func(input string) bool {
		source, _ := os.Stat(input) // a missing input is reported when it is read
		if input == "-" {
			source, _ = os.Stdin.Stat()
		}
		return os.SameFile(file, source)
	})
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
// A stream holds nothing to replace, and has no place beside it.
func partialName(output string) string {
	if atomicfile.IsStream(output) {
		return output
	}
	return withInfix(output, "partial")
}

// withInfix puts a word before a name's extension, as in model.partial.json.
func withInfix(path, word string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "." + word + extension
}
