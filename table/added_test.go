package table_test

import (
	"fmt"
	"testing"

	"github.com/nadir/nadir/table"
)

func shops() *table.Table {
	return file("x:1|2|3|4", "Size:4|9|16|25", "c:p|q|r|p", "d:u|v|u|v", "y:1|0|1|0", "t:a b|a b|a|b")
}

func TestAddedFeaturesComeLast(t *testing.T) {
	e := saved(t, learn(shops(), table.Options{Features: []string{"x"}, Add: []string{" max(x, sqrt(size))", "-c*x/2"}}))
	prints(t, e.Names(), "[x max(x, sqrt(size)) -c*x/2=p -c*x/2=q -c*x/2=r]")
	prints(t, e.Numeric(), "[true true true true true]")
	_, decisions, err := table.Learn(shops(), table.Options{Features: []string{"x"}, Add: []string{"x*Size"}})
	prints(t, must(decisions, err)[:3], "[{x number 0 0} {Size operand 0 0} {c dropped 0 0}]")

	data := file("c:q|r|new||p", "x:6|2|2|2|", "Size:4||9|9|9")
	rows := rowsOf(apply(e, data))
	prints(t, rows, "[[6 6 0 -3 0] [2 NaN 0 0 -1] [2 3 NaN NaN NaN] [2 3 NaN NaN NaN] [NaN NaN NaN NaN NaN]]")
	prints(t, must(e.Complete(data)), "[0 2]")
	for i, want := range rows {
		cells := map[string]any{}
		for _, column := range data.Columns() {
			cells[column.Name()] = column.Text(i)
		}
		prints(t, must(record(e, cells)), fmt.Sprint(want))
	}

	_, _, err = e.Apply(file("c:p|p", "x:1|2", "Size:1|-4"))
	fails(t, err, "data.csv line 3", "max(x, sqrt(size))", `"Size" is -4`)
	_, err = record(e, map[string]any{"c": "p", "x": 1, "Size": -4})
	fails(t, err, "max(x, sqrt(size))")
	_, _, err = e.Apply(file("c:p", "x:1"))
	fails(t, err, `no column "Size"`)
}

func TestAProductWithManyLevelsIsSparse(t *testing.T) {
	data := file("x:"+series("%d", 60, 60), "c:"+series("L%02d", 60, 20))
	x := apply(learn(data, table.Options{Features: []string{"x"}, Add: []string{"x*c"}}), data)
	var stored []float64
	x.Row(22, func(j int, value float64) { stored = append(stored, float64(j), value) })
	prints(t, stored, "[0 23 3 23]")
}

func TestAProductHasAReferenceWhereItsLevelsWouldBeRedundant(t *testing.T) {
	for _, c := range []struct {
		features, add []string
		names, last   string
	}{
		{[]string{"x"}, []string{"x*c"}, "[x x*c=q x*c=r]", "[4 0 0]"},
		{[]string{"d"}, []string{"x*c"}, "[d=v x*c=p x*c=q x*c=r]", "[1 4 0 0]"},
		{[]string{"d"}, []string{"x^2", "c*x ^ 2"}, "[d=v x^2 c*x ^ 2=q c*x ^ 2=r]", "[1 16 0 0]"},
		{[]string{"c", "d"}, []string{"c*d"}, "[c=q c=r d=v c*d=q*v c*d=r*v]", "[0 0 1 0 0]"},
		{[]string{"c"}, []string{"c*d"}, "[c=q c=r c*d=p*v c*d=q*v c*d=r*v]", "[0 0 1 0 0]"},
		{[]string{"x"}, []string{"d"}, "[x d=v]", "[4 1]"},
	} {
		e := saved(t, learn(shops(), table.Options{Features: c.features, Add: c.add, Unpenalised: true}))
		prints(t, e.Names(), c.names)
		prints(t, rowsOf(apply(e, shops()))[3], c.last)
	}
}

func TestFormulasThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"log(x": "never closed", "2*pi": "no column", "x*z": `no column "z"`, "x*y": "the target", "x": "a feature already",
		"size * x": "a feature already", "log(c)": "a category", "x+c": "a category", "x*t": "words",
	} {
		_, _, err := table.Learn(shops(), table.Options{Reserved: []string{"y"}, Text: []string{"t"}, Add: []string{"x*Size", text}})
		fails(t, err, text, want)
	}
	prose := file("x:"+series("%d", 30, 30), "t:"+series("it was late by %d minutes", 30, 30))
	_, _, err := table.Learn(prose, table.Options{Features: []string{"x"}, Add: []string{"x*t"}})
	fails(t, err, "free text")
	wide := file("a:"+series("A%d", 404, 101), "b:"+series("B%d", 404, 101))
	_, _, err = table.Learn(wide, table.Options{Add: []string{"a*b"}})
	fails(t, err, "more than 10000 features")
}
