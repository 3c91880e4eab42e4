package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// A pendingFile has the methods of renameio's, which Windows lacks.
type pendingFile struct {
	*os.File
	path string
}

func newPendingFile(path string) (*pendingFile, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	return &pendingFile{file, path}, err
}

func (f *pendingFile) CloseAtomicallyReplace() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(f.Name(), f.path)
}

func (f *pendingFile) Cleanup() error { return errors.Join(f.Close(), os.Remove(f.Name())) }

func openStream(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }

// checkStream has no way to ask but to open, which the reader of a pipe would see.
func checkStream(string) error { return nil }
