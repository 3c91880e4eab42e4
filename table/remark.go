package table

import "github.com/nadir/nadir/option"

// A Remark is something that a user should know about how the data was taken or fitted.
type Remark struct {
	Kind    RemarkKind
	Columns []string // that it concerns, if any
	Text    option.Text
}

func (r Remark) String() string { return r.Text.String() }

// A RemarkKind says what a [Remark] is about. Package nadir has more of them.
type RemarkKind string

// The kinds of remark on reading a table.
const (
	FileCaveat    RemarkKind = "file"           // the file had something that its rows do not show
	MergedColumns RemarkKind = "merged_columns" // several spellings of a name were taken for one column
	MergedLevels  RemarkKind = "merged_levels"  // or for one level
	ReadWithUnit  RemarkKind = "unit"           // dates, times, percentages or amounts became numbers
	MixedUnits    RemarkKind = "mixed_units"    // a cell in another unit kept a column from being numbers
	MayBeCodes    RemarkKind = "codes"          // numbers look like codes
	NAIsALevel    RemarkKind = "na_level"       // NA was not taken for missing
	MoreRemarks   RemarkKind = "more"           // stands for the remarks that were left out of a long list
)

// remark starts its text with the column's name.
func (c Column) remark(kind RemarkKind, format string, args ...any) Remark {
	return Remark{kind, []string{c.Name()}, option.Sprintf("%s: %s", c.Name(), option.Sprintf(format, args...))}
}
