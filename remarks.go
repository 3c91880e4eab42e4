package nadir

import (
	"slices"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// A Remark has a kind, the columns that it concerns, and a text.
type Remark = table.Remark

// The kinds of remark on a fit. Package table has those on reading the data.
const (
	Leak           table.RemarkKind = "leak"             // some columns all but give the target away
	Copies         table.RemarkKind = "copies"           // copies of a row were held out together
	Outliers       table.RemarkKind = "outliers"         // rows with an outlying cell did not choose the penalty
	InterceptOnly  table.RemarkKind = "intercept_only"   // no column could be used
	WarmStart      table.RemarkKind = "warm_start"       // the fit started from [Options.Init]
	TimeOrder      table.RemarkKind = "time_order"       // the latest rows were held out
	SeenRows       table.RemarkKind = "seen_rows"        // [Options.Init] may have seen the held-out rows
	SearchCutShort table.RemarkKind = "search_cut_short" // a smaller penalty might do better
	PartlyScored   table.RemarkKind = "partly_scored"    // the held-out score lacks some rows
)

// Remarks returns what a user should know about the fit. The model file keeps only their
// sentences, so those of a model that was loaded have no kind, columns or options.
func (m *Model) Remarks() []Remark {
	if m.remarks == nil {
		return convert(m.training.Remarks, func(sentence string) Remark { return Remark{Text: option.Text{{Words: sentence}}} })
	}
	return slices.Clone(m.remarks)
}

func (m *Model) remark(kind table.RemarkKind, columns []string, format string, args ...any) {
	m.setRemarks(append(m.remarks, Remark{Kind: kind, Columns: columns, Text: option.Sprintf(format, args...)}))
}

func (m *Model) setRemarks(remarks []Remark) {
	m.remarks, m.training.Remarks = remarks, nil
	for _, r := range remarks {
		m.training.Remarks = append(m.training.Remarks, r.Text.WithFlags())
	}
}
