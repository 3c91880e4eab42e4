// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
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

// unfinished holds the temporary files that have yet to be renamed or removed.
var unfinished = struct {
	sync.Mutex
	files map[*pendingFile]bool
}{files: map[*pendingFile]bool{}}

// Abandon removes the temporary files of the writes under way, for a process
// that is about to exit. Those writes, and any later ones, never return.
func Abandon() {
	unfinished.Lock()
	for file := range unfinished.files {
		_, _ = file.File.Close(), os.Remove(file.Name()) // nothing more can be done
	}
}

// withPending calls use with a temporary file beside path, and removes the file unless use has renamed it.
func withPending(path string, use func(*pendingFile) error) error {
	unfinished.Lock()
	file, err := newPendingFile(path)
	if err != nil {
		unfinished.Unlock()
		return err
	}
	unfinished.files[file] = true
	unfinished.Unlock()
	defer func() {
		unfinished.Lock()
		defer unfinished.Unlock()
		_ = file.Cleanup() // the failure that led here matters more
		delete(unfinished.files, file)
	}()
	return use(file)
}

func replace(path string, write func(io.Writer) error) error {
	return withPending(path, func(file *pendingFile) error {
		if err := write(file); err != nil {
			return err
		}
		return file.CloseAtomicallyReplace()
	})
}

func checkReplace(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o222 == 0 {
		return errors.New("it is write-protected")
	}
	return withPending(path, func(*pendingFile) error { return nil })
}
