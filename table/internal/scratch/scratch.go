// Package scratch gives out memory that lies in temporary files, so that the
// system may page it out and no limit on the heap counts it.
package scratch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// A Space owns such memory until it is released. The nil Space is the heap.
// It is safe for concurrent use.
type Space struct {
	near string

	lock     sync.Mutex
	releases []func() error
}

// Near returns a space whose files go in $TMPDIR if that is set, and otherwise
// beside the given file: the default temporary directory is often memory itself.
// With no file it returns the heap.
func Near(path string) *Space {
	if path == "" {
		return nil
	}
	return &Space{near: path}
}

// Plain is a type that holds no pointers.
type Plain interface {
	uint8 | int32 | int64 | int | float32 | float64
}

// small is the size in bytes below which the heap is used instead of a file.
const small = 1 << 20

// Make is make([]T, n) in a space.
func Make[T Plain](s *Space, n int) ([]T, error) {
	size := n * int(unsafe.Sizeof(T(0)))
	if s == nil || size < small {
		return make([]T, n), nil
	}
	file, err := s.File()
	if err != nil {
		return nil, err
	}
	// A write to a mapping crashes if the disk is full, so reserve the room now.
	if err := reserve(file, int64(size)); err != nil {
		return nil, Explain(file, err)
	}
	memory, err := s.mapFile(file, size)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n), nil
}

// File returns an empty file that is gone once the space is released, or the process ends.
func (s *Space) File() (*os.File, error) {
	directory := filepath.Dir(s.near)
	if os.Getenv("TMPDIR") != "" {
		directory = ""
	}
	file, err := os.CreateTemp(directory, ".nadir-*")
	if err != nil {
		if file, err = os.CreateTemp("", ".nadir-*"); err != nil {
			return nil, fmt.Errorf("there is no place for working files; set TMPDIR to one: %w", err)
		}
	}
	if os.Remove(file.Name()) != nil { // Windows keeps a file that is open
		s.later(func() error { return os.Remove(file.Name()) })
	}
	s.later(file.Close)
	return file, nil
}

// ReadAll is [io.ReadAll] into a space.
func (s *Space) ReadAll(r io.Reader) ([]byte, error) {
	if s == nil {
		return io.ReadAll(r)
	}
	head, err := io.ReadAll(io.LimitReader(r, small))
	if err != nil || len(head) < small {
		return head, err
	}
	file, err := s.File()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(file, io.MultiReader(bytes.NewReader(head), r))
	if onFile, ok := errors.AsType[*os.PathError](err); ok && onFile.Path == file.Name() {
		return nil, Explain(file, err)
	} else if err != nil {
		return nil, err
	}
	return s.mapFile(file, int(size))
}

func (s *Space) mapFile(file *os.File, size int) ([]byte, error) {
	memory, err := mmap.MapRegion(file, size, mmap.RDWR, 0, 0)
	if err != nil {
		return nil, Explain(file, err)
	}
	s.later(memory.Unmap)
	return memory, nil
}

// Explain restates the failure of a working file without its name, which would mean nothing to a user.
func Explain(file *os.File, err error) error {
	if onFile, ok := errors.AsType[*os.PathError](err); ok {
		err = onFile.Err
	}
	return fmt.Errorf("writing a working file in %s (TMPDIR names another place): %w", filepath.Dir(file.Name()), err)
}

func (s *Space) later(release func() error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.releases = append(s.releases, release)
}

// Release frees all that the space has given out, which must not be used afterwards.
func (s *Space) Release() (err error) {
	if s == nil {
		return nil
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	for n := len(s.releases); n > 0; n-- {
		err, s.releases = errors.Join(err, s.releases[n-1]()), s.releases[:n-1]
	}
	return err
}

func fillWithZeros(file *os.File, size int64) error {
	zeros := make([]byte, small)
	for ; size > 0; size -= small {
		if _, err := file.Write(zeros[:min(size, small)]); err != nil {
			return err
		}
	}
	return nil
}
