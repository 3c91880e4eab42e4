package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
)

// A predictionWriter writes CSV a batch at a time, and only whole rows.
type predictionWriter struct {
	out     *csv.Writer
	classes []string
	labels  map[string]string // each class as a cell
	keep    []string
	started bool
}

func newPredictionWriter(w io.Writer, classes, keep []string) *predictionWriter {
	p := &predictionWriter{out: csv.NewWriter(bufio.NewWriterSize(w, 64<<10)), classes: classes, labels: map[string]string{}, keep: keep}
	for _, class := range classes {
		p.labels[class] = asText(class)
	}
	return p
}

func (p *predictionWriter) write(ctx context.Context, batch *table.Table, predictions []nadir.Prediction) (err error) {
	kept := make([]table.Column, len(p.keep))
	for i, name := range p.keep {
		if kept[i], err = batch.Find(name); err != nil {
			return err
		}
	}
	if !p.started {
		p.started, err = true, p.out.Write(p.header(kept, predictions[0]))
	}
	var record []string
	for row := 0; row < len(predictions) && err == nil; row++ {
		record = record[:0]
		for _, column := range kept {
			record = append(record, asText(column.Written(row)))
		}
		record = p.appendPrediction(record, predictions[row])
		err = cmp.Or(p.out.Write(record), ctx.Err())
	}
	p.out.Flush()
	return cmp.Or(err, p.out.Error())
}

func (p *predictionWriter) header(kept []table.Column, first nadir.Prediction) []string {
	own := []string{"prediction"}
	if first.Codes != nil {
		own = nil
		for k := range first.Codes {
			own = append(own, "code_"+strconv.Itoa(k+1))
		}
		own = append(own, "reconstruction_error")
	}
	for _, class := range p.classes {
		if first.Probabilities != nil {
			own = append(own, "p_"+plain(class))
		}
	}
	var names []string
	for _, column := range kept {
		name := asText(column.Name())
		for slices.Contains(own, name) { // as when one model's output is another's input
			name = "kept_" + name
		}
		names = append(names, name)
	}
	return append(names, own...)
}

func (p *predictionWriter) appendPrediction(record []string, prediction nadir.Prediction) []string {
	if prediction.Codes != nil {
		for _, code := range prediction.Codes {
			record = append(record, exact(code))
		}
		return append(record, exact(prediction.ReconstructionError))
	}
	if p.classes == nil {
		return append(record, strconv.FormatFloat(prediction.Value, 'g', -1, 64))
	}
	record = append(record, p.labels[prediction.Class])
	for _, probability := range prediction.Probabilities {
		record = append(record, strconv.FormatFloat(probability, 'g', -1, 64))
	}
	return record
}

// asText keeps a spreadsheet from running a cell as a formula, and a terminal from obeying it.
func asText(cell string) string {
	if len(cell) > 1 && strings.ContainsRune("=+-@", rune(cell[0])) && !isSignedNumber(cell) {
		cell = "'" + cell
	}
	return afterSemicolon.Replace(plain(cell))
}

// Where the comma is the decimal mark, a spreadsheet starts a cell after a semicolon.
var afterSemicolon = strings.NewReplacer(";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@")

// isSignedNumber takes either decimal mark, and not the -inf that a spreadsheet would look up as a name.
func isSignedNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil && strings.Trim(cell, "+-.,eE0123456789") == ""
}
