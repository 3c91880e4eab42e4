// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Write gives the file at path all that write produces, or else leaves it as it was.
// It holds little of that in memory. A link is followed, and a file keeps its permissions.
//
// A stream (see [IsStream]) gets the bytes as they come, after those that it already has.
func Write(path string, write func(io.Writer) error) error {
	var own error // of write, rather than of the file
	buffered := func(file io.Writer) error {
		// Hiding the file's ReadFrom keeps the errors of a source apart from those of the file.
		w := bufio.NewWriterSize(struct{ io.Writer }{file}, 1<<16)
		err := write(w)
		if _, failed := w.Write(nil); failed != nil { // w repeats the file's first error
			return failed
		}
		if err != nil {
			own = err
			return err
		}
		return w.Flush()
	}
	target, isStream, err := follow(path)
	switch {
	case err != nil:
	case isStream:
		err = writeStream(target, buffered)
	default:
		err = replace(target, buffered)
	}
	if own != nil || err == nil {
		return own
	}
	return fmt.Errorf("writing %s: %w", path, cause(err))
}

// Check returns an error if it is already plain that [Write] would fail, or that the file is write-protected.
func Check(path string) error {
	target, isStream, err := follow(path)
	switch {
	case err != nil:
	case isStream:
		err = checkStream(target)
	default:
		err = checkReplace(target)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return nil
}

// cause drops the name from an error, since it may be that of a temporary file.
func cause(err error) error {
	if onFile, ok := errors.AsType[*fs.PathError](err); ok {
		return onFile.Err
	}
	return err
}
