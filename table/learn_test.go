package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

// series returns n cells that cycle through the given number of values.
func series(format string, n, distinct int) string {
	cells := make([]string, n)
	for i := range cells {
		cells[i] = fmt.Sprintf(format, i%distinct+1)
	}
	return strings.Join(cells, "|")
}

func TestWhatAColumnIsTakenFor(t *testing.T) {
	for _, c := range []struct {
		name, cells string
		want        table.Kind
	}{
		{"dose", series("%d", 100, 100), table.Number},
		{"acid", series("%d", 100, 100), table.Number},
		{"price index", series("%d", 100, 100), table.Number},
		{"index", series("%d.5", 100, 100), table.Number},
		{"store_id", series("%d", 100, 5), table.Number},
		{"constant", "0.1|0.1|0.1", table.Number},
		{"PassengerId", series("%d", 100, 100), table.Identifier},
		{"row.names", series("%d", 5, 5), table.Identifier},
		{"Unnamed", "||NA", table.Empty},
		{"colour", "red|green|blue", table.Category},
		{"id", "a|b|c", table.Identifier},
		{"customer", series("C-%d", 100, 100), table.Identifier},
		{"town", series("T%d", 6000, 2000), table.Category},
		{"remark", series("seen on day %d", 100, 100), table.FreeText},
		{"diagnosis", "250.1|250.10|V45|V45", table.Category},
		{"size", "S|M|L|XL|42", table.Category},
	} {
		n := strings.Count(c.cells, "|") + 1
		_, decisions, err := table.Learn(file(c.name+":"+c.cells, "x:"+series("%d", n, 2)), table.Options{})
		if err != nil || decisions[0].Kind != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.name, decisions, err, c.want)
		}
	}
}

func TestAmountsNeverBecomeCategoriesInSilence(t *testing.T) {
	for cells, naming := range map[string]string{
		"1|2|oops|4":         `line 4: column "x" has "oops"`,
		"1|inf|3":            "infinite",
		"$1,200|$30|$4.50":   "$1,200",
		"USD 5|USD 6|USD 7":  "USD 5",
		"12%|15 %|3%":        "12%",
		"1,500|2,250|3,125":  "read.Options.Decimal",
		"<0.1|<0.1|<0.1|0.4": "<0.1",
		series("%d.5", 20, 20) + strings.Repeat("|not done", 60): "read.Options.Missing",
	} {
		data := file("x:" + cells)
		_, _, err := table.Learn(data, table.Options{})
		fails(t, err, naming, "Options.Categorical", "Options.Drop")
		_, err = data.Columns()[0].Numeric()
		fails(t, err, naming)
		if _, _, err := table.Learn(data, table.Options{Categorical: []string{"x"}}); err != nil {
			t.Error(err)
		}
	}
}

func TestOptions(t *testing.T) {
	data := file("id:1|2|3", "n:10||2", "c:b|a|", "none:||", "y:0|1|0")
	for _, c := range []struct {
		table.Options
		want string
	}{
		{table.Options{}, "[n n=(missing) c=a c=b c=(missing)]"},
		{table.Options{Unpenalised: true}, "[n c=b]"},
		{table.Options{Drop: []string{"3", "y"}}, "[n n=(missing)]"},
		{table.Options{Features: []string{"c", "id", "c"}}, "[c=a c=b c=(missing) id]"},
		{table.Options{Features: []string{"id"}, Categorical: []string{"n"}}, "[id n=2 n=10 n=(missing)]"},
		{table.Options{Features: []string{"none"}}, `column "none" of data.csv is empty`},
		{table.Options{Features: []string{"y"}}, "cannot be a feature"},
		{table.Options{Features: []string{"n"}, Drop: []string{"n"}}, "both a feature and dropped"},
		{table.Options{Drop: []string{"n", "c"}}, "[]"},
		{table.Options{Unpenalised: true, NoIntercept: true, Categorical: []string{"n"}}, "[n=2 n=10 c=b]"},
		{table.Options{Weights: []float64{1}}, "1 weights for 3 rows"},
		{table.Options{Drop: []string{"z"}}, `no column "z"`},
	} {
		c.Reserved = []string{"y"}
		if e, _, err := table.Learn(data, c.Options); err != nil {
			fails(t, err, c.want)
		} else {
			prints(t, e.Names(), c.want)
		}
	}
}
