package nadir

import (
	"cmp"
	"context"
	"slices"

	"github.com/nadir/nadir/internal/holdout"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/screen"
	"github.com/nadir/nadir/internal/warmstart"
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
	UnusedStart    table.RemarkKind = "unused_start"     // it searched for terms, and so did not
	TimeOrder      table.RemarkKind = "time_order"       // the latest rows were held out
	SeenRows       table.RemarkKind = "seen_rows"        // [Options.Init] may have seen the held-out rows
	SearchCutShort table.RemarkKind = "search_cut_short" // a smaller penalty might do better
	LinesAlone     table.RemarkKind = "lines_alone"      // there were too many splits, or too little memory, to search for terms
	PartlyScored   table.RemarkKind = "partly_scored"    // the held-out score lacks some rows
)

// Remarks returns what a user should know about the fit. The model file keeps only their
// sentences, so those of a model that was loaded have no kind, columns or options.
func (m *Model) Remarks() []Remark {
	if m.remarks == nil {
		return lists.Map(m.training.Remarks, func(sentence string) Remark { return Remark{Text: option.Text{{Words: sentence}}} })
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

// screen puts first the remarks on the data: how its columns were read, and which look too good.
func (f *fitting) screen(ctx context.Context) {
	m := f.model
	m.setRemarks(slices.Concat(f.rows.Encoding.Remarks(f.rows.Table, m.Target()), f.leaks(ctx), m.remarks))
}

// leaks says which columns look too good.
func (f *fitting) leaks(ctx context.Context) (remarks []Remark) {
	rows, fields := f.rows, f.rows.Encoding.Fields
	if len(fields) == 0 || !rows.Gathers() {
		return nil
	}
	alone, together := rows.Screen().Leaks(rows.Table, fields, nil)
	if len(alone) > 0 { // among copies, any column of numbers seems to leak
		if copies, _, _ := rows.Copies(ctx); copies != nil { // the fit meets any error too
			alone, together = rows.Screen().Leaks(rows.Table, fields, copies)
		}
	}
	add := func(columns []string, format string) {
		if len(columns) > 0 {
			text := option.Sprintf(format, rows.Columns.Target, lists.Brief(columns), option.Drop)
			remarks = append(remarks, Remark{Kind: Leak, Columns: columns, Text: text})
		}
	}
	add(alone, "One column alone all but gives away %s: %s. If it is not known at prediction time, name it in %s.")
	add(together, "These columns together all but give away %s: %s. If they are not known at prediction time, name them in %s.")
	return remarks
}

func (m *Model) remarkOnCopies(s *holdout.Splitter) {
	if s.Repeats > 0 {
		m.remark(Copies, nil,
			"Rows that are copies of an earlier one (%d) are held out with it, so that no fit is scored on a row that it saw.", s.Repeats)
	}
}

func (m *Model) remarkOnOutliers(found screen.Outliers, terms TermSet) {
	effect := "are fitted and scored, but have no say in choosing the penalty"
	if terms != Lines {
		effect = "are fitted and scored, and the cell's effect is bounded"
	}
	if found.Count > 0 {
		m.remark(Outliers, []string{m.Features()[found.Feature]},
			"%s is %v at %s, far from its other values; if that means unknown, name it in %s. "+
				"Rows with such a cell (%d) %s.",
			m.schema.Describe(found.Feature)[0], found.Value, found.Place, option.Missing, found.Count, effect)
	}
}

func (m *Model) remarkOnTimeOrder(column string) {
	columns := lists.Filter([]string{column}, func(name string) bool { return name != "" })
	m.remark(TimeOrder, columns, "The rows held out are the last in the order of %s.", cmp.Or(column, "the rows"))
}

func (m *Model) remarkOnStart(start *warmstart.Start, terms TermSet) {
	if terms != Lines {
		m.remark(UnusedStart, nil,
			"The saved model changes nothing, since a search for terms starts afresh; to start from it, give %s lines.", option.Terms)
		return
	}
	text := "The fit started from a saved model"
	if len(start.Added) > 0 {
		text += "; new features, which started at 0: " + lists.Brief(start.Added)
	}
	if len(start.Lost) > 0 {
		text += "; its features that the data lacks: " + lists.Brief(start.Lost)
	}
	m.remark(WarmStart, nil, "%s.", text)
}
