package read

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/ulikunitz/xz"
	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/codec"
)

// written returns a file that testdata/samples.py wrote.
func written(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// features returns the names of those that a table gives, or why it gives none.
func features(data *table.Table, o table.Options) string {
	e, _, err := table.Learn(data, o)
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.DeleteFunc(e.Names(), func(name string) bool { return strings.HasSuffix(name, "(missing)") }), " ")
}

func hasFeatures(t *testing.T, data *table.Table, want string) {
	t.Helper()
	if got := features(data, table.Options{}); got != want {
		t.Errorf("the features are\n%s\nand should be\n%s", got, want)
	}
}

func parquetOf[T any](rows []T, options ...parquet.WriterOption) string {
	var b bytes.Buffer
	must(0, parquet.Write(&b, rows, options...))
	return b.String()
}

// keepsItsMeaning holds the shares of some files, and what they convert to, to a reading of the whole.
func keepsItsMeaning(t *testing.T, paths ...string) {
	t.Helper()
	checkShares(t, paths, Options{}, 2)
	sameMeaning(t, must(open(t, must(converted(t, Options{}, paths...)), Options{})), must(Files(t.Context(), paths, Options{})))
}

func TestWhatPandasDeclares(t *testing.T) {
	for _, name := range []string{"pandas.parquet", "pandas.feather"} {
		content := written(name)
		reads(t, content, Options{}, "half[0.5 NaN 5.960464477539063e-08] ns[1.5 1000 -0.5] s[1.5 1000 -0.5] grade[3 1 3] "+
			"code[21 22 21] region[NA||Asia] amount[1.5 NaN 2] day[1 NaN 2] big[4.611686018427388e+18 4.611686018427388e+18 0] store[5 5 6]")
		data := must(open(t, content, Options{}))
		hasFeatures(t, data, "half ns s grade=1 grade=3 code=21 code=22 region=Asia region=NA amount day "+
			"big=0 big=4611686018427387905 big=4611686018427387906")
		if got := features(data, table.Options{Features: []string{"store"}}); got != "store" {
			t.Errorf("an index that is asked for gives %s", got)
		}
		if numeric, _ := must(data.Find("grade")).Numeric(); numeric {
			t.Error("a declared category is a numeric target")
		}
		keepsItsMeaning(t, saved(t, content))
	}
}

func TestADecimalIsKeptAsItWasWritten(t *testing.T) {
	type row struct {
		Price int64 `parquet:"price,decimal(2:18)"`
	}
	price := must(must(open(t, parquetOf([]row{{110}, {-123456789012345678}}), Options{Verbatim: true})).Find("price"))
	got := fmt.Sprint(price.Written(0), " ", price.Written(1), must(price.Floats()))
	if got != "1.10 -1234567890123456.78[1.1 -1.2345678901234568e+15]" {
		t.Errorf("got %s", got)
	}
}

func TestNestedValuesAreNamedByTheirPaths(t *testing.T) {
	for _, name := range []string{"nested.parquet", "nested.feather"} {
		content := written(name)
		reads(t, content, Options{}, "m.a[1 NaN NaN] m.NA[2 3 NaN] grid.1.1[1 4 NaN] grid.1.2[2 NaN NaN] grid.2.1[3 5 NaN] "+
			"visits.1.took[2 NaN NaN] v.1[0 1 NaN] v.2[5 2 NaN]")
		keepsItsMeaning(t, saved(t, content))
		if _, err := streamed(t, content, encodingOf(t, "m.other,grid.9.1\n1,2\n3,4\n")); err != nil {
			t.Errorf("a key that no row of %s has is not missing: %v", name, err)
		}
	}
}

func TestASparseVectorIsChecked(t *testing.T) {
	type vector struct {
		Type    int32     `parquet:"type"`
		Size    int32     `parquet:"size"`
		Indices []int32   `parquet:"indices"`
		Values  []float64 `parquet:"values"`
	}
	file := func(v vector) string { return parquetOf([]struct{ V vector }{{v}}) }
	reads(t, file(vector{0, 3, []int32{2}, []float64{7}}), Options{}, "V.1[0] V.2[0] V.3[7]")
	refuses(t, file(vector{0, 2, []int32{2}, []float64{7}}), Options{}, "do not agree")
	refuses(t, file(vector{0, 2e9, []int32{2}, []float64{7}}), Options{}, `sparse vector "V" is past the limit`)
}

func TestAnArrowSchemaThatCannotBeReadIsNamed(t *testing.T) {
	file := parquetOf([]struct{ Wait int64 }{{5}}, parquet.KeyValueMetadata("ARROW:schema", "AAAA"))
	if got := caveatsOf(must(open(t, file, Options{}))); !strings.Contains(got, "durations in it are bare numbers") {
		t.Error(got)
	}
}

func TestDurationsAgree(t *testing.T) {
	const spark = `{"fields":[{"name":"Wait","type":"interval day to second"}]}`
	e := encodingOf(t, "Wait\n1:30:00\n1000:00:00\n-0:30:00\n")
	for _, content := range []string{
		"Wait\n0 days 01:30:00\n41 days 16:00:00\n-1 days +23:30:00\n",
		"Wait;x\n1:30:00;1\n41 days, 16:00:00;1\n-1 day, 23:30:00;1\n",
		`{"Wait":"P0DT1H30M0S"} {"Wait":"PT1000H"} {"Wait":"P-1DT23H30M0S"}`,
		parquetOf([]struct{ Wait int64 }{{5400e6}, {3600e9}, {-1800e6}},
			parquet.KeyValueMetadata("org.apache.spark.sql.parquet.row.metadata", spark)),
	} {
		data := must(open(t, content, Options{Like: e}))
		_, _, err := e.Apply(data)
		if got, _ := must(data.Find("Wait")).Floats(); err != nil || !slices.Equal(got, []float64{1.5, 1000, -0.5}) {
			t.Errorf("%.80q gives %v and %v", content, got, err)
		}
	}
	reads(t, "wait,x\n1 days,1\n-2 days,2\n3 days,3\n", Options{}, "wait[24 -48 72] x[1 2 3]")
	if _, err := streamed(t, written("pandas.parquet"), encodingOf(t, "s\n5400\n60\n")); err == nil {
		t.Error("a duration was given to a model of bare numbers")
	}
}

func TestWhatXlsxWriterSaves(t *testing.T) {
	content := written("xlsxwriter.xlsx")
	const formulas = `"square" has formulas that were never worked out`
	for _, content := range []string{content, must(converted(t, Options{}, saved(t, content)))} {
		data := must(open(t, content, Options{}))
		const want = "elapsed[1.5 1000 -0.5] minutes[1.5 1000 -0.5] code[101 102 103] day[-25566 -25535 -25507] told[0 1 2]"
		if got := dump(data); !strings.HasPrefix(got, want) {
			t.Errorf("got %s", got)
		}
		if got := features(data, table.Options{Drop: []string{"square"}}); got != "elapsed minutes code=101 code=102 code=103 day told" {
			t.Errorf("the features are %s", got)
		}
		for _, o := range []table.Options{{}, {Reserved: []string{"square"}}, {Categorical: []string{"square"}}} {
			if got := features(data, o); !strings.Contains(got, formulas) {
				t.Errorf("with %v the features are %s", o, got)
			}
		}
		if _, err := streamed(t, content, encodingOf(t, "square\n1\n2\n")); err == nil || !strings.Contains(err.Error(), formulas) {
			t.Errorf("prediction gives %v", err)
		}
	}
}

func sheetOf(t *testing.T, change func(*excelize.File), rows ...[]any) *table.Table {
	t.Helper()
	return must(open(t, workbook(func(book *excelize.File) {
		for line, row := range rows {
			must(0, book.SetSheetRow("Notes", fmt.Sprint("A", line+1), &row))
		}
		change(book)
	}), Options{Sheet: "Notes"}))
}

func TestAFormulaWithNoResultIsRefused(t *testing.T) {
	data := sheetOf(t, func(book *excelize.File) { must(0, book.SetCellFormula("Notes", "B3", "A3+1")) },
		[]any{"x", "y"}, []any{1, 2}, []any{3})
	if _, err := data.Find("y"); err == nil || !strings.Contains(err.Error(), "formulas") {
		t.Errorf("got %v", err)
	}
}

func TestTextInASheetShowsItsOwnDecimalMark(t *testing.T) {
	data := sheetOf(t, func(*excelize.File) {},
		[]any{"stored", "size", "mass"}, []any{1.234, "39,1", "3.750"}, []any{2.5, "40,3", "4.100"})
	if got := dump(data); got != "stored[1.234 2.5] size[39.1 40.3] mass[3750 4100]" {
		t.Errorf("got %s", got)
	}
}

func TestTextAndStoredNumbersShareAColumnOfASheet(t *testing.T) {
	header := []any{"size", "mass"}
	for want, rows := range map[string][][]any{
		"size[39.1 40] mass[3750 4100]":            {header, {"39,1", "3.750"}, {40, "4.100"}},
		"size[39.1 40.3] mass[3200 1.234]":         {header, {"39,1", "3.200"}, {"40,3", 1.234}},
		"size[1 2 3] mass[3200 2.5 1.234]":         {header, {1, "3.200"}, {2, "2,5"}, {3, 1.234}},
		"size[39.1 40.3] mass[3.2 955]":            {header, {"39.1", "3.200"}, {"40.3", 955}},
		"size[39.1 40.3 1] mass[1.234 1.234 3200]": {header, {"39,1", 1.234}, {"40,3"}, {1, "3.200"}},
	} {
		data := sheetOf(t, func(book *excelize.File) {
			if len(rows[2]) == 1 {
				must(0, book.MergeCell("Notes", "B2", "B3"))
			}
		}, rows...)
		if got := dump(data); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	data := sheetOf(t, func(*excelize.File) {}, header, []any{1, "3.200"}, []any{2, 955})
	if got := features(data, table.Options{}); !strings.Contains(got, `"3.200", where the decimal mark is in doubt`) {
		t.Errorf("with nothing to show the mark, got %s", got)
	}
}

func TestStringsOfDigitsInJSONAndSheetsAreCodesIfTheyLookIt(t *testing.T) {
	for _, c := range []struct {
		digits func(i int) int
		x      any
		want   string
	}{
		{func(i int) int { return 9 + i%2 }, 0.5, "x c=9 c=10"},
		{func(i int) int { return 9 + i%2 }, "0.5", "x c"}, // the writer quotes everything
		{func(i int) int { return i % 25 }, 0.5, "x c"},
		{func(i int) int { return 50_000 + i }, 0.5, "x c"},
	} {
		records, rows := "", [][]any{{"x", "c"}}
		for i := range 60 {
			records += fmt.Sprintf(`{"x":%#v,"c":"%d"}`, c.x, c.digits(i))
			rows = append(rows, []any{c.x, fmt.Sprint(c.digits(i))})
		}
		hasFeatures(t, must(open(t, records, Options{})), c.want)
		hasFeatures(t, sheetOf(t, func(*excelize.File) {}, rows...), c.want)
	}
	reads(t, `{"r":"NA","x":"NA"} {"r":NaN,"x":1} {"r":"Asia"}`, Options{}, "r[NA||Asia] x[NaN 1 NaN]")
}

func TestXZ(t *testing.T) {
	var b bytes.Buffer
	w := must(xz.NewWriter(&b))
	must(w.Write([]byte("x,y\n1,2\n")))
	must(0, w.Close())
	reads(t, b.String(), Options{}, "x[1] y[2]")
	for n := 6; n < b.Len(); n++ {
		refuses(t, b.String()[:n], Options{}, "the compressed data is")
	}
}

// legacyLZ4 only labels the pages so.
type legacyLZ4 struct{ compress.Codec }

func (legacyLZ4) CompressionCodec() format.CompressionCodec { return format.Lz4 }

func TestFormatsThatAreNotReadAreNamed(t *testing.T) {
	for content, name := range map[string]string{
		"ORC\n\x06\x12\x04\x08":                                                                  "ORC",
		gzipped("X\n\x00\x00\x00\x03"):                                                           "R object",
		"\x02\x21\x4c\x18\x09\x00":                                                               "legacy LZ4",
		zipped("mimetype", "", "content.xml", ""):                                                ".ods",
		zipped("xl/workbook.bin", "", "xl/styles.bin", ""):                                       ".xlsb",
		npyMagic + "\x01\x00\x19\x00{'descr': [('a', '<f8')]}":                                   "records",
		parquetOf([]struct{ X int }{{1}}, parquet.Compression(legacyLZ4{&parquet.Uncompressed})): "legacy LZ4",
	} {
		refuses(t, content, Options{}, name)
		refuses(t, content, Options{}, "does not read")
	}
	reads(t, "ORCID,x\n1,2\n", Options{}, "ORCID[1] x[2]")
	const header = "{'descr': '|i1', 'fortran_order': False, 'shape': (1, 2), }\n"
	reads(t, npyMagic+"\x03\x00"+string(rune(len(header)))+"\x00\x00\x00"+header+"\x01\x02", Options{}, "; 1:1 2:2")
}

func TestACutArrowFileIsRefused(t *testing.T) {
	content := written("pandas.feather")
	for n := len(featherMagic); n < len(content); n += 97 {
		refuses(t, content[:n], Options{}, "truncated")
	}
}

func TestNoLengthInAnArrowSchemaIsTrusted(t *testing.T) {
	sound := []byte(written("nested.feather"))
	footer := len(sound) - 10 - int(binary.LittleEndian.Uint32(sound[len(sound)-10:]))
	refused := 0
	for at := footer; at < len(sound)-10; at += 4 {
		content := slices.Replace(slices.Clone(sound), at, at+4, 0xff, 0xff, 0xff, 0x7f)
		if _, err := parsed(t, content, Options{}); err != nil && strings.Contains(err.Error(), "its schema is damaged") {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was found in the schema")
	}
}

func TestASparseTableMayCompressVeryWell(t *testing.T) {
	const rows, columns = 1100, 4000
	x := make([]float64, rows*columns)
	for i := range rows {
		x[i*columns+i*i%columns] = 1
	}
	array := npyFile("<f8", "C", fmt.Sprint(rows, ", ", columns), x)
	for _, content := range []string{gzipped(array), zipped("x.npy", array)} {
		if codec.UsualExpansion.Check(float64(len(array)), int64(len(content))) == nil {
			t.Fatal("the matrix is within the usual limit")
		}
		if got := must(open(t, content, Options{})).Rows(); got != rows {
			t.Errorf("%d rows", got)
		}
	}
	refuses(t, zipped("x.csv", "x,y\n"+strings.Repeat("10,200\n", 6e6)), Options{}, "expands past")
}
