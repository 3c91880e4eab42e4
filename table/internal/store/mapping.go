package store

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// A Mapping is a user's file in memory. Another program can still write to the file,
// which changes the memory, or cut it short, which makes reading the memory a fault.
type Mapping struct {
	Bytes []byte
	name  string
	was   os.FileInfo

	lock    sync.Mutex
	file    *os.File // nil once released
	changed bool
}

// Map maps a file as info describes it. If that succeeds, the mapping owns the file.
func Map(file *os.File, info os.FileInfo) (*Mapping, error) {
	bytes, err := mmap.MapRegion(file, int(info.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, err
	}
	return &Mapping{Bytes: bytes, name: file.Name(), was: info, file: file}, nil
}

// Release unmaps and closes the file. What was copied from it by then is safe from later changes.
func (m *Mapping) Release() error {
	m.hasChanged()
	m.lock.Lock()
	defer m.lock.Unlock()
	file, bytes := m.file, mmap.MMap(m.Bytes)
	if m.file = nil; file == nil {
		return nil
	}
	return errors.Join(bytes.Unmap(), file.Close())
}

// hasChanged checks the open file rather than its path, since removing or replacing the path does not harm the mapping.
func (m *Mapping) hasChanged() bool {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.file != nil && !m.changed {
		now, err := m.file.Stat()
		m.changed = err != nil || now.Size() != m.was.Size() || !now.ModTime().Equal(m.was.ModTime())
	}
	return m.changed
}

// caused reports whether a panic is a fault in reading the mapping.
func (m *Mapping) caused(failure any) bool {
	fault, ok := failure.(interface{ Addr() uintptr })
	return ok && fault.Addr()-uintptr(unsafe.Pointer(unsafe.SliceData(m.Bytes))) < uintptr(len(m.Bytes))
}

// Mappings are the files that some rows lie in, or were copied from.
type Mappings []*Mapping

// Guard runs work, which may add to the mappings. If one of their files has changed, it
// returns an error that says so in place of work's error or panic, since either may be the effect.
func (all *Mappings) Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if len(*all) == 0 {
			return
		}
		failure := recover()
		for _, m := range *all {
			if m.hasChanged() {
				err = fmt.Errorf("%s was rewritten or cut short while it was in use; try again once it is complete", m.name)
				return
			} else if m.caused(failure) {
				err = fmt.Errorf("%s could no longer be read from its disk", m.name)
				return
			}
		}
		if failure != nil {
			panic(failure)
		}
	}()
	return work()
}
