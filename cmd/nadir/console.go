package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/option"
)

// A console prints results to standard output, and notes and progress to standard error.
type console struct {
	stdout, stderr io.Writer
	progress       *progress
	json           bool
}

func newConsole(stdout, stderr io.Writer) *console {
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
	return &console{stdout: stdout, stderr: stderr, progress: p}
}

// note writes a message to standard error, with a flag for each option that it names.
func (c *console) note(format string, args ...any) {
	c.progress.clear()
	lines := lists.Map(strings.Split(option.Sprintf(format, args...).WithFlags(), "\n"), wording.Plain)
	_, _ = fmt.Fprintln(c.stderr, "nadir:", strings.Join(lines, "\n")) // there is nowhere to report a failure
}

// print writes a command's result: as JSON under --json, and otherwise its description.
func (c *console) print(result any, describe func(*page)) error {
	if c.json {
		return c.printJSON(result)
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

func (c *console) printJSON(result any) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return c.write(withoutControls(string(text)) + "\n")
}

// An object is a JSON object that keeps the order of its members.
type object []member

type member struct {
	key   string // empty for one that is left out
	value any
}

// unlessZero is a member that is left out if its value is 0, "" or nil.
func unlessZero(key string, value any) member {
	if reflect.ValueOf(value).IsZero() {
		return member{}
	}
	return member{key, value}
}

func (o object) MarshalJSON() ([]byte, error) {
	var members []string
	for _, m := range lists.Filter(o, func(m member) bool { return m.key != "" }) {
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		members = append(members, jsonString(m.key)+":"+string(value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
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
	line := []rune(fmt.Sprintf("%3.0fs  %s", time.Since(p.start).Seconds(), wording.Plain(p.doing)))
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
