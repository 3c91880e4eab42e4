package read

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

func TestAHeaderThatIsOneShortIsFollowedByRowNames(t *testing.T) {
	// As write.table(mtcars[1:3, c("mpg", "cyl")]) writes it, with each sep and quote.
	const quoted = "\"mpg\"~\"cyl\"\n\"Mazda RX4\"~21~6\n\"Mazda RX4 Wag\"~21~6\n\"Datsun 710\"~22.8~4\n"
	const want = "column1[Mazda RX4|Mazda RX4 Wag|Datsun 710] mpg[21 21 22.8] cyl[6 6 4]"
	for _, delimiter := range []string{" ", ",", ";", "\t", "|"} {
		content := strings.ReplaceAll(quoted, "~", delimiter)
		reads(t, content, Options{}, want)
		reads(t, "Cars\n"+content, Options{}, want)
		if delimiter != " " {
			reads(t, strings.ReplaceAll(content, `"`, ""), Options{}, want)
		}
	}
	for _, content := range []string{
		"\"x\"\n\"1\" 0.5\n\"2\" 1.5\n",
		"x\ty\n68\t0.5\t\n7\t1.5\t1\n",
		"\"x\" \"y\"\n\"3\" 0.5 1\n\"3.1\" 0.5 1\n\"1\" 1.5 2\n", // rows that were drawn twice
		"\"x\",\"y\"\n\"2024-01-01\",5,1\n\"2024-01-02\",7,2\n",
	} {
		if e, _, err := table.Learn(must(open(t, content, Options{})), table.Options{}); err != nil || e.Fields[0].Name != "x" {
			t.Errorf("%q gives the fields %+v, and %v", content, e.Fields, err)
		}
	}
	reads(t, "\"4\" \"3\"\n\"a\" 1 2\n\"b\" 5 6\n", Options{}, "column1[a|b] 4[1 5] 3[2 6]")
	if got := caveatsOf(must(open(t, "x\ty\n1\t0.5\t7\n2\t1.5\t8\n", Options{}))); !strings.Contains(got, "one name short") {
		t.Errorf("row names with no quotes have the remarks %s", got)
	}
	town := Options{Like: encodingOf(t, "town\n"+strings.Repeat("New York\nRome\nOslo\n", 3))}
	reads(t, "\"town\" \"y\"\n\"1\" \"New York\" 5\n", town, "column1[1] town[New York] y[5]")
	reads(t, "town\nNew York\nNew Delhi\n", town, "town[New York|New Delhi]")
	reads(t, "Sales\n1,5\n2,7\n", Options{}, "column1[1 2] column2[5 7]")
	reads(t, "Two words\nx y z\n1 2 3\n2 3 4\n", Options{}, "x[1 2] y[2 3] z[3 4]")
	for _, content := range []string{"x;y\na;1;2\na;2;3\n", "x;y\n0.5;1;2\n1.5;2;3\n", "id,price\n1,2,50\n2,3,75\n"} {
		refuses(t, content, Options{}, "line 2: the row has 3 cells, but the header has 2; if the first cells are row names")
	}
}

func caveatsOf(data *table.Table) string { return fmt.Sprint(new(table.Encoding).Remarks(data)) }

func TestPandasNumbersAreAHeaderAboveWholeNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, c := range []struct{ columns, values int }{{2, 100}, {3, 10}, {3, 1000}, {4, 2}, {8, 10}, {64, 17}} {
		cells := func(cell func(j int) int) (line string) {
			for j := range c.columns {
				line += fmt.Sprint(",", cell(j))
			}
			return line
		}
		header, draw := cells(func(j int) int { return j }), func(int) int { return r.IntN(c.values) }
		plain := header[1:] + "\n" + lines(100, func(int) string { return cells(draw)[1:] })
		indexed := header + "\n" + lines(100, func(i int) string { return fmt.Sprint(i) + cells(draw) })
		for _, content := range []string{plain, indexed} {
			if data, err := open(t, content, Options{}); err != nil || data.Rows() != 100 {
				t.Errorf("%.40q has no header: %v", content, err)
			}
		}
	}
	reads(t, ",0\n0,7\n1,5\n", Options{}, "column1[0 1] 0[7 5]")
	refuses(t, "0,1\n"+strings.Repeat("1,0\n0,1\n1,1\n", 5), Options{}, "could hold names or data")
	decay := "0,1\n1,0.5\n2,0.25\n3,0.12\n4,0.06\n5,0.03\n"
	reads(t, decay, Options{}, "column1[0 1 2 3 4 5] column2[1 0.5 0.25 0.12 0.06 0.03]")
}

func TestASecondHeaderOfUnits(t *testing.T) {
	const rows = "1.5,a,3\n2.5,b,4\n"
	const want = "t[1.5 2.5] site[a|b] v[3 4]"
	for _, units := range []string{"s,,m/s", "[s],[-],[m/s]", "(m),,(m)", ",,%", "°C,name,m2"} {
		content := "t,site,v\n" + units + "\n" + rows
		reads(t, content, Options{}, want)
		like := Options{Like: encodingOf(t, content)}
		if _, notes, err := like.Like.Apply(must(open(t, content, like))); err != nil || !strings.Contains(fmt.Sprint(notes), "line 2") {
			t.Errorf("%s: got the notes %v, and %v", units, notes, err)
		}
	}
	for _, doubtful := range []string{"mm,,mm", "none,c,none", ",,kg"} {
		refuses(t, "t,site,v\n"+doubtful+"\n"+rows, Options{}, "if it is a second header, of units, remove it")
	}
	for _, data := range []string{"none,a,n.a.", "<0.1,c,<5", "inf,c,-inf", "#DIV/0!,c,#REF!", "V45,c,", "low,c,7"} {
		if n := must(open(t, "t,site,v\n"+data+"\n"+rows, Options{})).Rows(); n != 3 {
			t.Errorf("with %s there are %d rows", data, n)
		}
	}
	codes := Options{Like: encodingOf(t, "a,b\n"+strings.Repeat("p,q\nr,s\n", 3))}
	reads(t, "a,b\nV45,E80\n250,401\n", codes, "a[V45|250] b[E80|401]")
	reads(t, "a,b,t,v\n,,s,m/s\np,q,1,2\n", codes, "a[p] b[q] t[1] v[2]")
	known := Options{Like: encodingOf(t, "t,site,v\n"+rows+rows)}
	if n := must(open(t, "t,site,v\nunknown,a,lost\n2.5,b,4\n", known)).Rows(); n != 2 {
		t.Error("a row with one of the model's levels was skipped")
	}
}

func TestSingleQuotes(t *testing.T) {
	const want = `x[1.5 2] site[O'Hare, "IL"|New` + "\n" + "York]"
	for _, content := range []string{
		"'x','site'\n'1.5','O''Hare, \"IL\"'\n'2','New\nYork'\n",
		"x,site\n1.5,'O''Hare, \"IL\"'\n2,'New\nYork'\n",
		"'x' 'site'\n1.5 'O''Hare, \"IL\"'\n2 'New\nYork'\n",
	} {
		reads(t, content, Options{}, want)
		checkShares(t, []string{saved(t, content)}, Options{}, 5)
	}
	reads(t, "'x';'y'\n1;2\n", Options{}, "x[1] y[2]")
	for _, cells := range [][]string{{"'s-Hertogenbosch", "Goes"}, {"'Tis", "runnin'"}, {"'007", "'008"}, {"'a'", `"b"`}, {"5'", "6'"}} {
		content := fmt.Sprintf("name,n\n%s,1\n%s,2\n", cells[0], cells[1])
		reads(t, content, Options{}, fmt.Sprintf("name[%s|%s] n[1 2]", cells[0], strings.Trim(cells[1], `"`)))
	}
	late := "c,n\n" + strings.Repeat("a,1\n", 70_000) + "'a, b',2\n"
	refuses(t, late, Options{}, "in single quotes")
}

func TestAModelThatKeptSingleQuotesGoesOnKeepingThem(t *testing.T) {
	like := Options{Like: &table.Encoding{Fields: []table.Field{{Name: "c", Levels: []string{"'a'", "'b'"}}}}}
	reads(t, "c,n\n'a',1\n'b',2\n", like, "c['a'|'b'] n[1 2]")
	labels := must(must(open(t, "x,y\n1,'no'\n2,'yes'\n", Options{})).Find("y"))
	if got := labels.ClassIndices([]string{"'no'", "'yes'"}); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("the classes are %v", got)
	}
}

func TestLabelsAsPandasAndRWriteThem(t *testing.T) {
	x := npyFile("<f4", "C", "2, 1", []float32{5, 6})
	for _, labels := range []string{",0\n0,1\n1,0\n", "\"\",\"x\"\n\"1\",1\n\"2\",0\n", "y,\n1,\n0,\n"} {
		reads(t, x, Options{Labels: saved(t, labels)}, "label[1 0] ; 1:5 ; 1:6")
	}
	refuses(t, x, Options{Labels: saved(t, "0\n1\n0\n")}, "pandas' header")
	refuses(t, x, Options{Labels: saved(t, "id,y\n7,1\n8,0\n")}, "2 columns")
}

func TestWhatIsNotReadIsNamed(t *testing.T) {
	for content, naming := range map[string]string{
		"% Iris\n\n@RELATION iris\n@ATTRIBUTE x REAL\n@ATTRIBUTE y REAL\n@DATA\n1,2\n3,4\n": "ARFF",
		"@relation r\n@attribute x numeric\n@data\n{0 1}\n":                                 "ARFF",

		`"size","y"` + "\n" + `"5\" disk",1` + "\n":                         "line 2: this row has backslash-escaped quotes",
		`"size" "y"` + "\n" + `"1" "5\" disk" 1` + "\n":                     "line 2: this row has backslash-escaped quotes",
		"a,b\n" + `"x \"y\"",1` + "\n" + `"z",2` + "\n":                     "line 2: this row has backslash-escaped quotes",
		"x,tags\n" + `1.5,"[\"a\",\"b\"]"` + "\n":                           "line 2: this row has backslash-escaped quotes",
		"id,x,tags\n" + `1,0.5,"a\",\"b"` + "\n" + `2,1.5,"c\",\"d"` + "\n": "line 2: this row has backslash-escaped quotes",
		"a,b\nx,1\n" + `y\, z,2` + "\nw,3\n":                                "backslash escapes are not read",
		"name,x\n" + `Doe\, Jo,0.5` + "\n" + `Roe\, Al,1.5` + "\n":          "backslash escapes are not read",
		"a,b\nx,1\n" + `'O\'Hare, IL',2` + "\nw,3\n":                        "single quotes",
	} {
		refuses(t, content, Options{}, naming)
	}
	reads(t, "a,b\n"+`"C:\dir\",1`+"\n", Options{}, `a[C:\dir\] b[1]`)
	bare := must(open(t, "a,b\n"+`5\" disk,1`+"\nx,2\n", Options{}))
	e, _, err := table.Learn(bare, table.Options{})
	if remarks := must(e, err).Remarks(bare); !strings.Contains(fmt.Sprint(remarks), "line 2: the backslash") {
		t.Errorf("the remarks are %q", remarks)
	}
}
