// Package option lets a message name an option as a value, so that each front end can call it by its own name.
//
// An error prints the field that a Go program sets. [TextOf] takes it apart again, and [Text.Spell] then writes
// the command's flags, or the parameters of another language. Names from the data are never rewritten.
package option

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Text is a message whose options are kept apart from its other words.
type Text []Part

// A Part of a message is either words or an option.
type Part struct {
	Words  string
	Option Name
}

// Sprintf is [fmt.Sprintf] that keeps the options among its arguments: each [Name], and those in a [Text] or an error.
// Its verbs take the arguments in order, one each.
func Sprintf(format string, args ...any) Text { return TextOf(Errorf(format, args...)) }

var verb = regexp.MustCompile(`%[-+# .0-9]*[a-zA-Z%]`)

func compose(format string, args []any) (text Text) {
	verbs := verb.FindAllString(format, -1)
	for i, words := range verb.Split(format, -1) {
		text = append(text, Part{Words: words})
		switch {
		case i == len(verbs):
		case verbs[i] == "%%" || len(args) == 0:
			text = append(text, Part{Words: "%"})
		default:
			text, args = append(text, formatOne(verbs[i], args[0])...), args[1:]
		}
	}
	return text
}

func formatOne(verb string, arg any) Text {
	switch arg := arg.(type) {
	case Name:
		return Text{{Option: arg}}
	case Text:
		return arg
	case error:
		return TextOf(arg)
	default:
		return Text{{Words: fmt.Sprintf(verb, arg)}}
	}
}

// Spell writes the message with the given name for each option.
func (t Text) Spell(name func(Name) string) string {
	var message strings.Builder
	for _, part := range t {
		if part.Option == (Name{}) {
			message.WriteString(part.Words)
		} else {
			message.WriteString(name(part.Option))
		}
	}
	return message.String()
}

// String writes the message with Go's fields.
func (t Text) String() string { return t.Spell(Name.String) }

// WithFlags writes the message with the command's flags.
func (t Text) WithFlags() string { return t.Spell(func(n Name) string { return n.Flag }) }

// Options lists the options that the message names, in order and once each.
func (t Text) Options() (names []Name) {
	for _, part := range t {
		if part.Option != (Name{}) && !slices.Contains(names, part.Option) {
			names = append(names, part.Option)
		}
	}
	return names
}
