package option

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"
)

// An Error is a failure whose message can name options: those at fault, or those that would mend it.
type Error struct {
	Text   Text
	causes []error
}

func (e *Error) Error() string { return e.Text.String() }

// Unwrap returns the errors that were given to [Errorf] for %w.
func (e *Error) Unwrap() []error { return e.causes }

// Errorf is [fmt.Errorf] that keeps the options among its arguments, as [Sprintf] does. It returns an [*Error].
func Errorf(format string, args ...any) error {
	return &Error{compose(format, args), causesOf(fmt.Errorf(format, args...))}
}

// TextOf returns an error's whole message, with the options of every [Error] that it wraps or joins.
func TextOf(err error) (text Text) {
	if own, ok := err.(*Error); ok { //nolint:errorlint // the words of each wrapper count too
		return own.Text
	}
	// A wrapper's message holds those of its causes whole and in order, as a rule at its end.
	rest := err.Error()
	for _, cause := range slices.Backward(causesOf(err)) {
		said := cause.Error()
		if at := strings.LastIndex(rest, said); at >= 0 {
			rest, text = rest[:at], slices.Concat(TextOf(cause), Text{{Words: rest[at+len(said):]}}, text)
		}
	}
	return append(Text{{Words: rest}}, text...)
}

func causesOf(err error) (causes []error) {
	switch wrapper := err.(type) { //nolint:errorlint // one level at a time
	case interface{ Unwrap() error }:
		causes = append(causes, wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		causes = append(causes, wrapper.Unwrap()...)
	}
	return slices.DeleteFunc(causes, func(cause error) bool { return cause == nil })
}

// Marshal writes an error's message for another process, which reads it with [Unmarshal].
func Marshal(err error) []byte {
	var message bytes.Buffer
	_ = gob.NewEncoder(&message).Encode(TextOf(err)) // any text can be encoded, and a buffer takes any bytes
	return message.Bytes()
}

// Unmarshal returns an error with the words and options of the one that [Marshal] was given.
func Unmarshal(message []byte) error {
	var e Error
	return cmp.Or(gob.NewDecoder(bytes.NewReader(message)).Decode(&e.Text), error(&e))
}
