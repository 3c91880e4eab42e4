package main

import (
	"slices"
	"strconv"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table"
)

// A predictionWriter writes the kept columns and the predictions, a batch at a time.
type predictionWriter struct {
	out     tableWriter
	classes []string
	keep    []string
}

func (p *predictionWriter) write(batch *table.Table, predictions []nadir.Prediction) error {
	var kept []outputColumn
	own := p.columns(predictions)
	for _, name := range p.keep {
		column, err := batch.Find(name)
		if err != nil {
			return err
		}
		c := outputColumn{name: column.Name(), stored: column.StoredAs(), text: column.Written}
		// A name is taken when one model's output is another's input.
		taken := func(other outputColumn) bool { return other.name == c.name }
		for slices.ContainsFunc(own, taken) || slices.ContainsFunc(kept, taken) {
			c.name = "kept_" + c.name
		}
		kept = append(kept, c)
	}
	return p.out.write(append(kept, own...), len(predictions))
}

func (p *predictionWriter) columns(predictions []nadir.Prediction) (columns []outputColumn) {
	add := func(name string, number func(row int) float64) { columns = append(columns, numberColumn(name, number)) }
	switch first := predictions[0]; {
	case first.Codes != nil:
		for k := range first.Codes {
			add("code_"+strconv.Itoa(k+1), func(row int) float64 { return predictions[row].Codes[k] })
		}
		add("reconstruction_error", func(row int) float64 { return predictions[row].ReconstructionError })
	case p.classes == nil:
		add("prediction", func(row int) float64 { return predictions[row].Value })
	default:
		class := func(row int) string { return predictions[row].Class }
		columns = append(columns, outputColumn{name: "prediction", stored: classStorage(p.classes), text: class})
		for k := range first.Probabilities {
			add("p_"+p.classes[k], func(row int) float64 { return predictions[row].Probabilities[k] })
		}
	}
	return columns
}

// classStorage makes classes such as 0 and 1 integers, so that they compare equal to the labels in a data frame.
func classStorage(classes []string) string {
	for _, class := range classes {
		if n, err := strconv.ParseInt(class, 10, 64); err != nil || strconv.FormatInt(n, 10) != class {
			return ""
		}
	}
	return "int64"
}
