package table_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nadir/nadir/table"
)

func TestSpellingsMergeAndCodesDoNot(t *testing.T) {
	for cells, want := range map[string]string{
		"yes|Yes|YES|Yes|no|NO|no.":            "[Yes no]",
		">50K|>50K.|<=50K":                     "[<=50K >50K]",
		"cafe\u0301|café|ｃａｆé":                 "[café]",
		"New York|NEW YORK|new\u00a0york":      "[New York]",
		"McDonald|MCDONALD":                    "[McDonald]",
		"1|1.0|x":                              "[1 x]",
		"AA|Aa|aa|AABB|Aabb|aabb":              "[AA AABB Aa Aabb aa aabb]",
		"mW|MW|5 mW|5 MW|mPa|MPa":              "[5 MW 5 mW MPa MW mPa mW]",
		"250.1|250.10|250.0|250.00|007|7|V4|a": "[007 250.0 250.00 250.1 250.10 7 V4 a]",
		"ab12|AB12|M|m":                        "[AB12 M ab12 m]",
	} {
		prints(t, file("c:" + cells).Columns()[0].Classes(), want)
	}
}

func TestMergesAreReported(t *testing.T) {
	data := file("c:red|Red|red|blue", "y:no|NO.|yes|no")
	e, _, err := table.Learn(data, table.Options{Reserved: []string{"Y"}})
	prints(t, must(e, err).Remarks(data, "y"), `[y: merged "NO." into "no". c: merged "Red" into "red".]`)

	x, notes, err := e.Apply(file("C:BLUE|green"))
	prints(t, rowsOf(must(x, err)), "[[1 0] [0.25 0.75]]")
	prints(t, notes.Add(notes[:2]), `[data.csv line 3: "green" in column "C" was not seen in training and gets the levels' mean effect (2 in all)`+
		` data.csv line 2: "BLUE" in column "C" was taken for "blue" (2 in all) column "C" was taken for "c"]`)
}

func TestAColumnIsNotTakenForAnother(t *testing.T) {
	_, _, err := (&table.Encoding{Fields: []table.Field{{Name: "t"}, {Name: "T"}}}).Apply(file("t:1"))
	fails(t, err, "both")
	_, _, err = (&table.Encoding{Fields: []table.Field{{Name: "power mW"}}}).Apply(file("power MW:1"))
	fails(t, err, "no column")
}

func TestARecordTakesDatesAndPercentages(t *testing.T) {
	e := table.Encoding{Fields: []table.Field{{Name: "a", Unit: "date", DateOrder: "dmy"}, {Name: "b", Unit: "date"}, {Name: "c", Unit: "%"}}}
	var values []float64
	record := map[string]any{"a": "01/02/1970", "b": time.Unix(43200, 0), "c": "5%"}
	must(0, e.Record(record, func(_ int, v float64) { values = append(values, v) }))
	prints(t, values, "[31 0.5 0.05]")
	record["b"] = "01/02/1970"
	fails(t, e.Record(record, func(int, float64) {}), `column "b"`)
}

func TestCodesThatAreDeclaredAsTextAreClassesOfTheirOwn(t *testing.T) {
	codes := table.Texts("y", []string{"250.10", "250.1", "3", "250.10"})
	prints(t, fmt.Sprint(codes.Classes(), codes.ClassIndices(codes.Classes())), "[3 250.1 250.10] [2 1 0 2]")
	prints(t, table.Texts("y", []string{"1.0", "1", "2.50"}).Classes(), "[1 2.5]")
	prints(t, file("y:250.10|250.1|3").Columns()[0].Classes(), "[3 250.1]")
}
