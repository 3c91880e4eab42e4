package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/option"
)

// A serveCommand answers the Python package, which starts it and holds both its pipes. The two come
// in one wheel, so what they say to each other may change with any version.
//
// A request is four frames: its JSON, a model file, an Arrow stream and a sparse .npz file. A reply is two:
// its JSON, and a file or an array. A frame is its length in eight bytes, and then its bytes, if it has any.
type serveCommand struct {
	*app
	models map[int]*nadir.Model // by slot
}

type request struct {
	Action  string
	Options map[string][]string // by flag, with no dashes in front
	// Slot is where the model is kept. The client sends the model's file only if the slot holds another.
	Slot int

	model, columns, matrix []byte
}

type reply struct {
	Result     any       `json:"result"`
	Remarks    []message `json:"remarks,omitempty"`
	Unfinished message   `json:"unfinished,omitempty"` // why the fit did not converge
	Error      message   `json:"error,omitempty"`
	Errno      int       `json:"errno,omitempty"` // if the error is the system's

	payload []byte
}

// A message has words and flags by turns, so that the client can call each option by its own name.
type message []string

func messageOf(text option.Text) message {
	m := message{""}
	for _, part := range text {
		if part.Option == (option.Name{}) {
			m[len(m)-1] += part.Words
		} else {
			m = append(m, part.Option.Flag, "")
		}
	}
	return m
}

var spelledFlag = regexp.MustCompile(`\B--[a-z][a-z0-9-]*|\B-o\b|"(\\.|[^"])*"`)

// usageError finds the options in one of the command's own messages, which spell them out. Quoted text is the user's.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	var text option.Text
	for _, part := range option.TextOf(err) {
		done := 0
		for _, at := range spelledFlag.FindAllStringIndex(part.Words, -1) {
			if flag := part.Words[at[0]:at[1]]; flag[0] == '-' {
				text = append(text, option.Part{Words: part.Words[done:at[0]]}, option.Part{Option: option.Name{Flag: flag}})
				done = at[1]
			}
		}
		text = append(text, option.Part{Words: part.Words[done:], Option: part.Option})
	}
	return &option.Error{Text: text}
}

func (c *serveCommand) define(command *cobra.Command) {
	command.Use = "serve"
	command.Short = "Answer the Python package on standard input and output"
	command.Hidden = true
}

func (*serveCommand) resolve(*cobra.Command, []string) error { return nil }

func (c *serveCommand) run(ctx context.Context, _ []string) error {
	// A notebook interrupts its whole process group, and it is for the client to say what ends.
	// On Windows it cannot, since Ctrl-C does not wake it from reading a pipe.
	if runtime.GOOS != "windows" {
		signal.Ignore(os.Interrupt)
	}
	return c.serve(ctx, os.Stdin, c.stdout)
}

// serve ends with its input, even in the middle of a fit, so that it never outlives the client.
func (c *serveCommand) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c.models = map[int]*nadir.Model{}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	requests := make(chan *request)
	go func() { cancel(receive(bufio.NewReader(in), requests)) }()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case r := <-requests:
			if answer, err := abandonable(ctx, func() (reply, error) { return c.answer(ctx, r), nil }); err == nil {
				if err := answer.send(out); err != nil {
					return err
				}
			}
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// receive reads requests until it fails.
func receive(in io.Reader, requests chan<- *request) error {
	for {
		var head []byte
		r := new(request)
		for _, frame := range []*[]byte{&head, &r.model, &r.columns, &r.matrix} {
			const longest = 1 << 40 // text that is typed by mistake would spell more
			var length uint64
			if err := binary.Read(in, binary.LittleEndian, &length); err != nil {
				return err
			} else if length > longest {
				return errors.New("this is no request of the Python package")
			}
			*frame = make([]byte, length)
			if _, err := io.ReadFull(in, *frame); err != nil {
				return io.EOF // the client has gone
			}
		}
		if err := json.Unmarshal(head, r); err != nil {
			return fmt.Errorf("this is no request of the Python package: %w", err)
		}
		requests <- r
	}
}

func (c *serveCommand) answer(ctx context.Context, r *request) reply {
	answer, err := c.perform(ctx, r)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return reply{Error: messageOf(option.TextOf(err)), Errno: int(errno)}
	}
	return answer
}

func (r reply) send(out io.Writer) error {
	head, err := json.Marshal(r)
	if err != nil {
		return err
	}
	length := func(frame []byte) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(len(frame))) }
	if _, err = out.Write(append(append(length(head), head...), length(r.payload)...)); err == nil && len(r.payload) > 0 {
		_, err = out.Write(r.payload)
	}
	return err
}
