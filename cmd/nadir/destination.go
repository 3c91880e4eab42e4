package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/table/read"
)

// A destination is a file that a command may write, and the flag that named it.
type destination struct{ flag, path string }

func (d *destination) addFlag(flags *pflag.FlagSet, name, usage string) {
	d.flag = "--" + name
	flags.StringVar(&d.path, name, "", usage)
}

// checkNamed refuses a flag that was given with an empty name.
func (d destination) checkNamed(flags *pflag.FlagSet) error {
	return require(d.path != "" || !flags.Changed(strings.TrimPrefix(d.flag, "--")), d.flag+" needs the name of a file")
}

// write writes the file, if it was asked for.
func (d destination) write(write func(io.Writer) error) error {
	if d.path == "" {
		return nil
	}
	return failedOutput(d.flag, atomicfile.Write(d.path, write))
}

// An outputError is the failure of one of a command's outputs. The command goes on to the others, and then exits with 1.
type outputError struct{ error }

// failedOutput puts the flag that named an output on its error, if it has one.
func failedOutput(flag string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return outputError{fmt.Errorf("%s: %w", flag, err)}
}

// checkDestinations is [console.checkDestination] for a command's several outputs, which
// must also differ from each other. It passes over those that were not asked for.
func (c *console) checkDestinations(inputs []string, outputs ...destination) error {
	outputs = slices.DeleteFunc(slices.Compact(slices.Clone(outputs)), func(d destination) bool { return d.path == "" })
	for i, output := range outputs {
		for _, earlier := range outputs[:i] {
			if samePlace(earlier.path, output.path) {
				return fmt.Errorf("%s and %s would both write %s; give them different files", earlier.flag, output.flag, output.path)
			}
		}
		if err := c.checkDestination(output.flag, output.path, inputs...); err != nil {
			return err
		}
	}
	for _, output := range outputs {
		if err := checkEnding(output.flag, output.path, flagEndings[output.flag]...); err != nil {
			return err
		}
	}
	return nil
}

// checkDestination refuses, before any long work, an output that could not be
// written or that would replace one of the inputs. The flag is the one that named it.
//
// If the output is standard output, what the command prints goes to standard error, so as not to spoil it.
func (c *console) checkDestination(flag, output string, inputs ...string) error {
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
		c.stdout = c.stderr
	}
	return atomicfile.Check(output)
}

// isInput reports whether a file is among the inputs, which may be patterns. Their faults are reported when they are read.
func isInput(file os.FileInfo, inputs []string) bool {
	for _, input := range inputs {
		paths, _ := read.Expand(input)
		for _, path := range paths {
			source, _ := os.Stat(path)
			if path == "-" {
				source, _ = os.Stdin.Stat()
			}
			if os.SameFile(file, source) {
				return true
			}
		}
	}
	return false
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

// knownEndings promise a format. Any other name, such as out.txt or /dev/stdout, promises none.
var knownEndings = strings.Fields(`
	.csv .tsv .tab .jsonl .ndjson .json .parquet .pq .feather .arrow .ipc .orc .avro .xlsx .xlsm .xlsb .xls .ods
	.npy .npz .h5 .hdf5 .nc .mat .pkl .pickle .joblib .rds .rda .rdata .dta .sav .sas7bdat .arff .svm .libsvm
	.sqlite .db .duckdb .xml .yaml .yml .html .htm .onnx .nadir .dot .gv .png .jpg .jpeg .gif .svg .pdf
	.gz .bz2 .zst .xz .lz4 .zip .7z .tar .tgz`)

// flagEndings are those of the flags that write one format, whatever the command.
var flagEndings = map[string][]string{
	"--path": {".csv"}, "--traces": {".csv"}, "--edges": {".csv"}, "--dot": {".dot", ".gv"}, "--filters": {".png"},
}

func endingOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkEnding refuses a name that promises another format than those that a flag can write, if any are listed.
func checkEnding(flag, path string, written ...string) error {
	ending := endingOf(path)
	if written == nil || !slices.Contains(knownEndings, ending) || slices.Contains(written, ending) {
		return nil
	}
	return fmt.Errorf("%s cannot write a %s file; end its name in %s", flag, ending, strings.Join(written, " or "))
}
