package read

import (
	"context"
	"io"
	"time"
)

// An arrivals reads ahead of a parser, and so can tell when the writer of a pipe has paused. Nil stands for a text that never does.
type arrivals struct {
	chunks   chan arrival
	next     arrival
	patience time.Duration
	// atPause is called within Read, before it waits. The parser has then used all the whole rows that it was given.
	atPause func() error
}

type arrival struct {
	text []byte
	err  error
}

// A short gap is no pause, or a pipe that carries a large file would be read in many small batches. The patience for
// gaps is earned by bytes, so a writer that waits for each line's answer soon uses it up, and is then answered at once.
const (
	mostPatience    = 50 * time.Millisecond
	patiencePerByte = 50 * time.Nanosecond
)

// readAhead reads until the source or ctx ends.
func readAhead(ctx context.Context, source io.Reader) *arrivals {
	const queued = 4
	a := &arrivals{chunks: make(chan arrival, queued), patience: mostPatience}
	go func() {
		defer close(a.chunks)
		const buffers = queued + 2 // one is being filled, and one emptied
		memory := make([]byte, buffers*bufferSize)
		for k := 0; ; k = (k + 1) % buffers {
			text := memory[k*bufferSize:][:bufferSize]
			n, err := io.ReadAtLeast(source, text, 1)
			select {
			case a.chunks <- arrival{text[:n], err}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return a
}

// paused reports whether the writer has given nothing more for now.
func (a *arrivals) paused() bool {
	if a == nil || len(a.next.text) > 0 || a.next.err != nil || len(a.chunks) > 0 {
		return false
	}
	if a.patience < time.Millisecond { // which is as short as a sleep can be
		return true
	}
	start := time.Now()
	defer func() { a.patience -= min(time.Since(start), a.patience) }()
	select {
	case next, open := <-a.chunks:
		a.take(next, open)
		return false
	case <-time.After(a.patience):
		return true
	}
}

func (a *arrivals) take(next arrival, open bool) {
	if a.next = next; !open {
		a.next.err = context.Canceled
	}
	a.patience = min(a.patience+time.Duration(len(next.text))*patiencePerByte, mostPatience)
}

func (a *arrivals) Read(p []byte) (int, error) {
	if a.atPause != nil && a.paused() {
		a.next.err = a.atPause()
	}
	if len(a.next.text) == 0 && a.next.err == nil {
		next, open := <-a.chunks
		a.take(next, open)
	}
	if len(a.next.text) == 0 {
		return 0, a.next.err
	}
	n := copy(p, a.next.text)
	a.next.text = a.next.text[n:]
	return n, nil
}

func (a *arrivals) onPause(do func() error) {
	if a != nil {
		a.atPause = do
	}
}

// fill reads until p is full, or the text ends with io.EOF, or its writer pauses.
func (t *text) fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil && (n == 0 || !t.arrivals.paused()) {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}
