package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/nadir/nadir/option"
)

// A console prints results to standard output, and notes and progress to standard error.
type console struct {
	stdout, stderr io.Writer
	progress       *progress
	json           bool
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{stdout: stdout, stderr: stderr, progress: newProgress(stderr)}
}

// note writes a message to standard error, with a flag for each option that it names.
func (c *console) note(format string, args ...any) {
	c.progress.clear()
	lines := strings.Split(option.Sprintf(format, args...).WithFlags(), "\n")
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	_, _ = fmt.Fprintln(c.stderr, "nadir:", strings.Join(lines, "\n")) // there is nowhere to report a failure
}

// print writes a command's result: the object under --json, and otherwise its description.
func (c *console) print(object any, describe func(*page)) error {
	if c.json {
		return c.printJSON(object)
	}
	return c.printText(describe)
}

func (c *console) printText(describe func(*page)) error {
	var text strings.Builder
	p := &page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	describe(p)
	_ = p.columns.Flush() // a builder takes any text
	return c.write(text.String())
}

func (c *console) printJSON(object any) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return c.write(withoutControls(string(text)) + "\n")
}

// write puts text on standard output. A reader such as head may stop early, which is no failure.
func (c *console) write(text string) error {
	c.progress.clear()
	if _, err := io.WriteString(c.stdout, text); err != nil && !isUnread(err) {
		return outputError{err}
	}
	return nil
}

// isUnread reports whether an error says that the reader of standard output has gone.
func isUnread(err error) bool {
	onFile, ok := errors.AsType[*fs.PathError](err)
	return ok && errors.Is(onFile, syscall.EPIPE)
}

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
			time.Sleep(time.Second / 2) // quick work shows no progress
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
	p.doing = ""
	if p.showing {
		p.write("")
	}
}

func (p *progress) write(line string) {
	p.showing = line != ""
	_, _ = fmt.Fprint(p.terminal, "\r\x1b[K", line) // a failure to show progress must not end the work
}
