package atomicfile

import (
	"errors"
	"io"
	"os"
	"sync"
)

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
