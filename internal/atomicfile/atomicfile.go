// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives the file at path all that write produces, or else leaves it as it was.
// It holds little of that in memory. A device or a pipe gets it as it comes.
func Write(path string, write func(io.Writer) error) error {
	var own error // of write, rather than of the file
	watched := func(file io.Writer) error {
		w := &watchedWriter{file: file}
		buffered := bufio.NewWriterSize(w, 1<<16)
		if own = write(buffered); own == nil {
			own = buffered.Flush()
		}
		if w.err != nil {
			own = nil
			return w.err
		}
		return own
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = replace(path, watched)
	case err != nil:
	case !info.Mode().IsRegular(): // a rename would put a file in the place of /dev/null or a pipe
		err = writeInPlace(path, watched)
	default:
		var linked string // and in the place of a link
		if linked, err = filepath.EvalSymlinks(path); err == nil {
			err = replace(linked, watched)
		}
	}
	if own != nil || err == nil {
		return own
	}
	if onFile, ok := errors.AsType[*fs.PathError](err); ok {
		err = onFile.Err // without the temporary name
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// A watchedWriter remembers its first failure.
type watchedWriter struct {
	file io.Writer
	err  error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.file.Write(p)
	}
	return n, w.err
}
