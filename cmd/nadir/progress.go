package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// progress is one line on a terminal, rewritten as long work goes on.
type progress struct {
	terminal *os.File // nil if standard error is not one
	start    time.Time

	lock    sync.Mutex
	doing   string
	showing bool
}

func newProgress(stderr io.Writer) *progress {
	p := &progress{start: time.Now()}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
		go func() {
			time.Sleep(time.Second / 2) // quick work needs no commentary
			for range time.Tick(time.Second / 8) {
				p.draw()
			}
		}()
	}
	return p
}

// say sets what the line says.
func (p *progress) say(doing string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.doing = doing
}

func (p *progress) draw() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.doing == "" {
		return
	}
	line := []rune(fmt.Sprintf("%3.0fs  %s", time.Since(p.start).Seconds(), plain(p.doing)))
	if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 0 && len(line) >= width {
		line = line[:width-1] // a line that wraps cannot be rewritten
	}
	p.write(string(line))
}

// clear removes the line until there is something new to say.
func (p *progress) clear() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.doing = ""; p.showing {
		p.write("")
	}
}

func (p *progress) write(line string) {
	p.showing = line != ""
	_, _ = fmt.Fprint(p.terminal, "\r\x1b[K", line) // progress is a courtesy
}
