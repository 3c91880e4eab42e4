package read

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

func zipped(namesAndContents ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndContents, 2) {
		must(must(w.Create(pair[0])).Write([]byte(pair[1])))
	}
	must(0, w.Close())
	return b.String()
}

// workbook has a table under a title and away from the corner, whose formats hide digits.
func workbook(change func(*excelize.File)) string {
	book := excelize.NewFile()
	for cell, row := range map[string][]any{
		"B1": {"Visits"},
		"B3": {"day", "at", "share", "price", "paid", "note"},
		"B4": {25570, 0.75, 0.123, 1.234, true, "a"},
		"B5": {25600.5, 0.25, -1, "1,200.5", false},
	} {
		must(0, book.SetSheetRow("Sheet1", cell, &row))
	}
	for column, style := range map[string]*excelize.Style{
		"B": {CustomNumFmt: new("[$-409]d-mmm;@")}, "C": {NumFmt: 20}, "D": {NumFmt: 9}, "E": {CustomNumFmt: new(`[Red]0.0 "days"`)},
	} {
		must(0, book.SetCellStyle("Sheet1", column+"4", column+"5", must(book.NewStyle(style))))
	}
	must(book.NewSheet("Notes"))
	must(0, book.SetCellStr("Notes", "A1", "Made in May"))
	change(book)
	return must(book.WriteToBuffer()).String()
}

func TestWorkbooks(t *testing.T) {
	const rest = " at[18 6] share[0.123 -1] price[1.234 1200.5] paid[TRUE|FALSE] note[a|]"
	plain := workbook(func(*excelize.File) {})
	reads(t, plain, Options{}, "day[1 31.5]"+rest)
	reads(t, gzipped(plain), Options{Sheet: "1"}, "day[1 31.5]"+rest)
	refuses(t, plain[:len(plain)/2], Options{}, "truncated")
	refuses(t, plain, Options{Sheet: "Other"}, `"Sheet1" "Notes"`)
	refuses(t, "a,b\n1,2\n", Options{Sheet: "1"}, "read.Options.Sheet")

	mac := workbook(func(book *excelize.File) {
		must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	})
	reads(t, mac, Options{}, "day[1463 1493.5]"+rest)

	two := workbook(func(book *excelize.File) {
		must(0, book.SetSheetRow("Notes", "A2", &[]any{"x", "y"}))
		must(0, book.SetSheetRow("Notes", "A3", &[]any{1, 2}))
	})
	refuses(t, two, Options{}, "read.Options.Sheet")
	reads(t, two, Options{Sheet: "notes"}, "x[1] y[2]")

	stray := workbook(func(book *excelize.File) {
		must(0, book.SetCellStr("Sheet1", "XFD1", "x"))
		for line := range 1200 {
			must(0, book.SetCellStr("Sheet1", fmt.Sprint("A", line+1), "x"))
		}
	})
	refuses(t, stray, Options{}, "limit")
}

func TestAMergedCellCountsInEachOfItsRows(t *testing.T) {
	book := workbook(func(book *excelize.File) {
		for line, row := range [][]any{{"site", "x", "kind"}, {"north", 1, "a"}, {nil, 2}, {nil, 3}, {"south", 4, "b"}, {nil, 5}} {
			must(0, book.SetSheetRow("Notes", fmt.Sprint("A", line+1), &row))
		}
		must(0, book.MergeCell("Notes", "A2", "A4"))
		must(0, book.MergeCell("Notes", "C2", "C3"))
		must(0, book.MergeCell("Sheet1", "A5", "A6"))
	})
	reads(t, book, Options{Sheet: "notes"}, "site[north|north|north|south|] x[1 2 3 4 5] kind[a|a||b|]")
}

func TestTheDecimalMarkOfAWorkbookIsThatOfItsText(t *testing.T) {
	book := workbook(func(book *excelize.File) {
		must(0, book.SetSheetCol("Notes", "A1", &[]any{"x", "1.234", 1.234, "2,5"}))
	})
	reads(t, book, Options{Sheet: "Notes", Decimal: ","}, "x[1234 1.234 2.5]")
}

func TestWhatTheRowsDoNotShowIsNoted(t *testing.T) {
	book := workbook(func(book *excelize.File) {
		for cell, row := range map[string][]any{"A1": {"x", "y"}, "A2": {1, 2}, "A5": {3}} {
			must(0, book.SetSheetRow("Notes", cell, &row))
		}
	})
	e := encodingOf(t, "x,y\n1,2\n3,4\n")
	for _, c := range []struct{ content, sheet, want string }{
		{book, "Notes", "line 3 is empty and was skipped (2 in all)"},
		{"x,y\n1,2\n,\n3,4\n,\n", "", "line 5 is empty and was skipped (1 in all)"},
	} {
		_, notes, err := e.Apply(must(open(t, c.content, Options{Like: e, Sheet: c.sheet})))
		if !strings.Contains(fmt.Sprint(notes), c.want) {
			t.Errorf("got %v and %v, want %s", notes, err, c.want)
		}
	}
}

func TestATableInsideOneObjectIsExplained(t *testing.T) {
	data := must(open(t, `{"data":[`+strings.Repeat(`{"x":1,"y":2},`, 60)+"{}]}", Options{}))
	if _, err := data.Find("y"); err == nil || !strings.Contains(err.Error(), "an object for each row") {
		t.Errorf("got %v", err)
	}
}

func parquetFile() string {
	type place struct {
		Town string `parquet:"town,dict"`
	}
	type record struct {
		X      *float32  `parquet:"x,optional"`
		Big    uint32    `parquet:"big"`
		Price  int64     `parquet:"price,decimal(2:10)"`
		Day    int32     `parquet:"day,date"`
		At     time.Time `parquet:"at,timestamp(microsecond)"`
		Place  place     `parquet:"place"`
		Scores []float64 `parquet:"scores,list"`
	}
	var b bytes.Buffer
	must(0, parquet.Write(&b, []record{
		{new(float32(0.1)), 4e9, -1250, -3, time.Unix(43200, 0), place{"Oslo"}, []float64{1}},
		{nil, 1, 5, 31, time.Unix(86400, 0), place{"Bergen"}, []float64{2, 3}},
	}, parquet.MaxRowsPerRowGroup(1)))
	return b.String()
}

func TestParquet(t *testing.T) {
	content := parquetFile()
	const want = "x[0.1 NaN] big[4e+09 1] price[-12.5 0.05] day[-3 31] at[0.5 1] place.town[Oslo|Bergen] scores.1[1 2] scores.2[NaN 3]"
	reads(t, content, Options{}, want)
	reads(t, gzipped(content), Options{}, want)
	refuses(t, content[:len(content)-1], Options{}, "truncated")
}

func TestIDX(t *testing.T) {
	const images = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x02" + "\x01\xff\x03\x04"
	labels := saved(t, gzipped("\x00\x00\x0b\x01\x00\x00\x00\x02"+"\x01\x00\xff\xff"))
	reads(t, gzipped(images), Options{Labels: labels}, "label[256 -1] ; 1:1 2:255 ; 1:3 2:4")
	refuses(t, images[:len(images)-1], Options{}, "truncated")
}

func TestFortranOrderWithThreeAxes(t *testing.T) {
	reads(t, npyFile("|i1", "F", "1, 2, 3", []int8{1, 4, 2, 5, 3, 6}), Options{}, "; 1:1 2:2 3:3 4:4 5:5 6:6")
}

// sparseFile has two rows, the values 1, 2 and 4, and two named arrays of indices.
func sparseFile(format string, cols int32, first string, a []int32, second string, b []int32) string {
	vector := func(v []int32) string { return npyFile("<i4", "C", string(rune('0'+len(v)))+",", v) }
	return zipped("format.npy", npyFile("|S3", "C", "", []byte(format)), "shape.npy", vector([]int32{2, cols}),
		"data.npy", vector([]int32{1, 2, 4}), first+".npy", vector(a), second+".npy", vector(b))
}

func TestSparseMatrices(t *testing.T) {
	for content, want := range map[string]string{
		sparseFile("csr", 3, "indptr", []int32{0, 2, 3}, "indices", []int32{2, 0, 1}):       "; 1:2 3:1 ; 2:4",
		sparseFile("csc", 3, "indptr", []int32{0, 1, 1, 3}, "indices", []int32{1, 0, 1}):    "; 3:2 ; 1:1 3:4",
		sparseFile("coo", 3, "row", []int32{1, 0, 1}, "col", []int32{2, 0, 2}):              "; 1:2 ; 3:5",
		sparseFile("coo", 2e9, "row", []int32{0, 1, 1}, "col", []int32{1999999999, 0, 777}): "; 2000000000:1 ; 1:2 778:4",
	} {
		reads(t, content, Options{}, want)
	}
	refuses(t, sparseFile("csr", 3, "indptr", []int32{0, 3, 2}, "indices", []int32{2, 0, 1}), Options{}, "damaged")
	refuses(t, sparseFile("coo", 2, "row", []int32{1, 0, 1}, "col", []int32{2, 0, 2}), Options{}, "damaged")
	refuses(t, sparseFile("dia", 2, "row", nil, "col", nil), Options{}, "tocsr")
	refuses(t, zipped("x.npy", "", "y.npy", ""), Options{}, "unpack")
}

func TestLimits(t *testing.T) {
	refuses(t, strings.Repeat("1;", 2*maxColumns), Options{}, "limit of 1000000 columns")
	refuses(t, strings.Repeat(`{"a":`, 40)+"1"+strings.Repeat("}", 40), Options{}, "nested")
	if testing.Short() {
		return
	}
	refuses(t, "1 1:1\n1 #"+strings.Repeat("x", maxLine+1<<20), Options{}, "limit of 64 MiB")
	refuses(t, gzipped("1 1:1\n")+strings.Repeat(gzipped(strings.Repeat("1 1:1 2:1\n", 1<<17)), 40), Options{}, "expands past")
}
