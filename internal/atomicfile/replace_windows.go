package atomicfile

import (
	"io"

	"github.com/natefinch/atomic"
)

func replace(path string, write func(io.Writer) error) error {
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := atomic.WriteFile(path, r)
		r.CloseWithError(err)
		done <- err
	}()
	w.CloseWithError(write(w))
	return <-done
}
