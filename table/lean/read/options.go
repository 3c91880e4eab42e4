package read

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
)

// Options says how to read a file that could be read in several ways. The zero value suits most files.
type Options struct {
	// Labels names a .npy, IDX or text file that holds the targets of a matrix.
	// They become the column [table.Label].
	Labels string
	// Missing holds more spellings of a missing cell. A number matches by value.
	Missing []string
	// NotMissing holds usual spellings of a missing cell, such as NA, that are levels.
	// Among numbers they stay missing.
	NotMissing []string
	// Header says whether delimited text or a sheet has a row of names.
	Header Header
	// Encoding is the name that web browsers know a text's encoding by, such as
	// "windows-1252". With none, text is UTF-8 unless a byte-order mark says UTF-16.
	Encoding string
	// Sheet is the name of a workbook's sheet, or its number from 1.
	Sheet string

	// Each of these is found out if it is empty.
	Delimiter string // one character, or "tab"; a space stands for any run of them
	Decimal   string // "." or ","
	Dates     string // the order of 01/02/03: "dmy", "mdy" or "ymd"
	Percent   string // "points" if 12% is the same as 12, or "fraction" if as 0.12

	// Shift is added to every LIBSVM index. If it is nil, a file that counts from 0
	// is refused for a model that counts from 1.
	Shift *int
	// Verbatim keeps every cell as it was written, for [table.Column.Written].
	Verbatim bool
	// Like is the encoding of the model that the rows are for. It brings the training
	// file's units, dates and spellings of a missing cell, and lines up a file with no header.
	Like *table.Encoding
	// Eager makes [Batches] end a batch of text whenever the writer of a pipe pauses, so that each line can be
	// answered as it arrives. The layout is then inferred from the lines so far.
	Eager bool
	// Progress is called from one goroutine at a time with the bytes read so far and
	// the size of the file, which is 0 for a pipe.
	Progress func(done, total int64)
}

// Header says whether a table's first row holds names.
type Header int

// The choices of Header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

func (o Options) check() error {
	for _, given := range []struct {
		name    option.Name
		value   string
		choices []string
	}{
		{option.Decimal, o.Decimal, []string{".", ","}},
		{option.Dates, o.Dates, []string{"dmy", "mdy", "ymd"}},
		{option.Percent, o.Percent, []string{"points", "fraction"}},
	} {
		if given.value != "" && !slices.Contains(given.choices, given.value) {
			return option.Errorf("%s takes %s, not %q", given.name, strings.Join(given.choices, " or "), given.value)
		}
	}
	for _, text := range o.NotMissing {
		if strings.TrimSpace(text) == "" {
			return option.Errorf("%s takes a spelling such as NA; a blank cell is always missing", option.NotMissing)
		} else if slices.Contains(o.Missing, text) {
			return option.Errorf("%q is given to both %s and %s", text, option.Missing, option.NotMissing)
		}
	}
	if _, ok := o.delimiter(); !ok && o.Delimiter != "" {
		return option.Errorf(`%s takes one character or "tab", not %q`, option.Delimiter, o.Delimiter)
	}
	return nil
}

func (o Options) delimiter() (rune, bool) {
	if o.Delimiter == "tab" || o.Delimiter == `\t` {
		return '\t', true
	}
	if runes := []rune(o.Delimiter); len(runes) == 1 && !strings.ContainsRune("\"\r\n\x00\ufffd", runes[0]) {
		return runes[0], true
	}
	return 0, false
}

// noModel stands in for [Options.Like] in training.
var noModel table.Encoding

// model returns the encoding that the rows are for, or an empty one.
func (o Options) model() *table.Encoding { return cmp.Or(o.Like, &noModel) }

// missing returns the spellings of a missing cell that the user and the model add.
func (o Options) missing() []string { return slices.Concat(o.model().Missing, o.Missing) }

// version1 reports whether the rows are for a model that was trained before declared types were read.
func (o Options) version1() bool { return o.model().Version1 }

func (o Options) request() codec.Request {
	return codec.Request{Sheet: o.Sheet, Verbatim: o.Verbatim, Version1: o.version1()}
}
