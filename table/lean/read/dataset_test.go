package read

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table"
)

// meaning is all that a fit could see of a table: what its rows hold, and what is learned from them.
func meaning(data *table.Table) (rows []string, learned string) {
	rows = make([]string, data.Rows())
	for row := range rows {
		rows[row] = data.Where(row)
		for _, c := range data.Columns() {
			rows[row] += fmt.Sprintf(" %s=%q", c.Name(), c.Text(row))
		}
	}
	for _, c := range data.Columns() {
		numeric, err := c.Numeric()
		learned += fmt.Sprintln(c.Name(), c.Classes(), numeric, err)
	}
	e, decisions, err := table.Learn(data, table.Options{})
	if err != nil {
		return rows, learned + err.Error()
	}
	x, _, err := e.Apply(data)
	must(0, err)
	for row := range rows {
		x.Row(row, func(j int, value float64) {
			if value != 0 {
				rows[row] += fmt.Sprintf(" %d:%v", j, value)
			}
		})
	}
	return rows, learned + fmt.Sprintln(string(must(json.Marshal(e))), decisions, e.Remarks(data))
}

type reader func(context.Context, []string, Options) (*table.Table, error)

// onRanks runs body on each of n ranks, with a function that reads its share.
func onRanks(n int, body func(g *cluster.Group, read reader)) {
	must(0, cluster.Run(n, func(g *cluster.Group) error {
		body(g, func(ctx context.Context, paths []string, o Options) (*table.Table, error) {
			return Share(ctx, paths, o, g.Rank(), n, func(_ context.Context, mine []byte) ([][]byte, error) {
				return g.Gather(mine), nil
			})
		})
		return nil
	}))
}

// checkShares holds the shares of some files to a reading of the whole, and returns their sizes.
func checkShares(t *testing.T, paths []string, o Options, n int) (sizes []int) {
	t.Helper()
	var wantRows []string
	var want string
	if whole, err := Files(t.Context(), paths, o); err != nil {
		want = err.Error()
	} else {
		wantRows, want = meaning(whole)
		must(0, whole.Close())
	}
	rows, learned := make([][]string, n), make([]string, n)
	onRanks(n, func(g *cluster.Group, read reader) {
		rank := g.Rank()
		share, err := read(t.Context(), paths, o)
		if err != nil {
			learned[rank] = err.Error()
			return
		}
		rows[rank], learned[rank] = meaning(share.WithRanks(g))
		must(0, share.Close())
	})
	for rank, got := range learned {
		if sizes = append(sizes, len(rows[rank])); got != want {
			t.Fatalf("rank %d of %d learned\n%s\nand the whole\n%s", rank, n, got, want)
		}
	}
	if got := slices.Concat(rows...); !slices.Equal(got, wantRows) {
		t.Fatalf("%d shares hold\n%s\nand the whole\n%s", n, strings.Join(got, "\n"), strings.Join(wantRows, "\n"))
	}
	return sizes
}

func compressed(content string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	must(z.Write([]byte(content)))
	must(0, z.Close())
	return out.String()
}

func at[T any](i, special int, then, otherwise T) T {
	if i == special {
		return then
	}
	return otherwise
}

func inGroups() string {
	type record struct {
		X float64
		C string
	}
	var out bytes.Buffer
	w := parquet.NewGenericWriter[record](&out, parquet.MaxRowsPerRowGroup(7))
	for i := range 40 {
		must(w.Write([]record{{float64(i) / 4, "abc"[i%3:]}}))
	}
	must(0, w.Close())
	return out.String()
}

// samples are files in which one row, far from the others, decides how all are read.
func samples() map[string]string {
	mixed := "Title\n\nid,x,town,note\n" + lines(40, func(i int) string {
		return fmt.Sprintf("%d,%s,%s,%s", i, at(i, 33, "NA", fmt.Sprintf("%.2f", float64(i)/4)),
			[]string{"Oslo", "OSLO", "Rome", at(i, 39, "Lima", "")}[i%4], []string{"\"two\n\"\"lines\"\",\n\"", `5'11"`, ` "a,b"`}[i%3])
	})
	sparse := "# comment\n" + lines(40, func(i int) string { return fmt.Sprintf("%d %d:1.5 %d:2", i%3, at(i, 30, 0, 1+i), at(i, 2, 70, 50)) })
	column := func(cell func(i int) string) string {
		return "v;y\n" + lines(30, func(i int) string { return fmt.Sprint(cell(i), ";", i+1) })
	}
	return map[string]string{
		"csv": mixed, "gzip": compressed(mixed), "crlf": strings.ReplaceAll(mixed, "\n", "\r\n"), "cr": strings.ReplaceAll(mixed, "\n", "\r"),
		"bom": "\ufeff" + mixed, "utf16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mixed)),
		"libsvm": sparse, "libsvm gzip": compressed(sparse),
		"libsvm dense": lines(30, func(i int) string { return fmt.Sprintf("%d 1:%d %d:1", i%2, i, 2+i%3) }),
		"libsvm huge":  lines(30, func(i int) string { return fmt.Sprintf("%d %d:1", i%2, 70_000_000*i+5) }),
		"libsvm bad":   sparse + "1 x\n" + sparse,
		"date order":   column(func(i int) string { return at(i, 28, "01/13/2024", "01/02/2024") }),
		"date doubt":   column(func(i int) string { return at(i, 20, "01/02/2024", "03/03/2024") }),
		"date bare":    column(func(i int) string { return at(i, 25, "7", "2024-02-03") }),
		"times":        column(func(i int) string { return at(i, 25, "10:30:15", "10:30") }),
		"prices":       column(func(i int) string { return at(i, 27, "2,50 €", "1.200 €") }),
		"currencies":   column(func(i int) string { return at(i, 27, "$5", "£5") }),
		"percentages":  column(func(i int) string { return at(i, 3, "12%", "0") }),
		"stray word":   column(func(i int) string { return at(i, 26, "none", fmt.Sprint(i)) }),
		"codes":        column(func(i int) string { return []string{"007", "7", "V45", "2.50"}[i/8] }),
		"totals":       column(func(int) string { return "a" }) + "Total;465\n",
		"short row":    column(func(int) string { return "a" }) + "b\n",
		"headerless":   lines(30, func(i int) string { return fmt.Sprint(i%7, " ", 30-i, " ", i%2) }),
		"json":         lines(30, func(i int) string { return fmt.Sprintf("{\"a\":%d,\n\"%s\":\"x\"}", i, at(i, 25, "late", "b")) }),
		"parquet":      inGroups(),
		"npy":          npyFile("<f4", "C", "6, 2", []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}),
		"npy integers": compressed(npyFile(">i2", "C", "4, 1", []int16{1, 2, 3, 4})),
		"npy fortran":  npyFile("<f8", "F", "3, 2", []float64{1, 2, 3, 4, 5, 6}),
		"npz":          sparseFile("csr", 3, "indptr", []int32{0, 2, 3}, "indices", []int32{2, 0, 1}),
		"workbook": workbook(func(book *excelize.File) {
			for i := range 9 {
				must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &[]any{at[any](i, 0, "x", i), at(i, 0, "c", "word")}))
			}
		}),
	}
}

func TestSharesAreTheWhole(t *testing.T) {
	for name, content := range samples() {
		t.Run(name, func(t *testing.T) {
			for _, ranks := range []int{2, 3, 7} {
				checkShares(t, []string{saved(t, content)}, Options{}, ranks)
			}
		})
	}
}

func TestSharesAreEven(t *testing.T) {
	content := "x,y\n" + lines(900, func(i int) string { return fmt.Sprint(100+i, ",1") })
	for _, files := range [][]string{{content}, {compressed(content)}, {content, content}, {content, "x,y\n", content[:4+6*300]}} {
		var paths []string
		for _, file := range files {
			paths = append(paths, saved(t, file))
		}
		if sizes := checkShares(t, paths, Options{}, 3); 10*slices.Max(sizes) > 11*slices.Min(sizes) {
			t.Errorf("%d files are shared as %v", len(files), sizes)
		}
	}
}

func TestSharesFindRowsAmongAnyQuotes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	cells := []string{"a", `b"`, `"c"`, "\"\n\"", "\"d\n\"\"\n\"", "\",\n,\"", ` "e` + "\n" + `f"`, `""`, "\"\"\"\r\n\"", `g""h`, "\"1,2\n3,4\n5,6\n\""}
	path := saved(t, "")
	for range 60 {
		delimiter := []string{",", "\t", " "}[r.IntN(3)]
		content := "p" + delimiter + "q\n" + lines(8, func(int) string { return cells[r.IntN(len(cells))] + delimiter + cells[r.IntN(len(cells))] })
		must(0, os.WriteFile(path, []byte(content), 0o600))
		checkShares(t, []string{path}, Options{Delimiter: delimiter, Header: WithHeader}, 2+r.IntN(8))
	}
}

func TestSharesOfLabelledMatrices(t *testing.T) {
	x := saved(t, samples()["npy"])
	for _, labels := range []string{"y\na\nb\na\nb\nc\na\n", npyFile("<i8", "C", "6,", []int64{1, 2, 1, 2, 3, 1}), "a\nb\n"} {
		checkShares(t, []string{x}, Options{Labels: saved(t, labels)}, 4)
	}
}

func TestAnInterruptedRankStopsAll(t *testing.T) {
	path := saved(t, samples()["csv"])
	onRanks(3, func(g *cluster.Group, read reader) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if g.Rank() == 1 {
			cancel()
		}
		if _, err := read(ctx, []string{path}, Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("rank %d got %v", g.Rank(), err)
		}
	})
}

func TestShareReturnsAFailureOfGather(t *testing.T) {
	lost := errors.New("lost")
	gather := func(context.Context, []byte) ([][]byte, error) { return nil, lost }
	if _, err := Share(t.Context(), []string{saved(t, samples()["csv"])}, Options{}, 1, 3, gather); !errors.Is(err, lost) {
		t.Error(err)
	}
}

// inFolder saves files as a, b, c and so on in the working directory, and returns their names.
func inFolder(t *testing.T, contents ...string) (paths []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for k, content := range contents {
		paths = append(paths, string(rune('a'+k)))
		must(0, os.WriteFile(paths[k], []byte(content), 0o600))
	}
	return paths
}

func TestFilesAreOneTable(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"x,c\n1,u\n", compressed("C;x\nv;2,5\n"), `{"c":"w","x":3}`}, "x[1 2.5 3] c[u|v|w]"},
		{[]string{"d,y\n01/02/1970,1\n", "d,y\n13/01/1970,2\n"}, "d[31 12] y[1 2]"},
		{[]string{"x,y\n1,2\n", "x,y\n", "", `{"x":3}`}, "x[1 3] y[2 NaN]"},
		{[]string{"1 1:5\n", "0 3:6\n"}, "label[1 0] ; 1:5 2:0 3:0 ; 1:0 2:0 3:6"},
		{[]string{"x,y\n1,2\n", "x,z\n1,2\n"}, `a has no column "z", which b has`},
		{[]string{"x,y\n1,2\n", "x,y\n1,2\n1,2\n3\n"}, "b line 4: the row has 1 cell"},
		{[]string{"x,y\n1,2\n", "1,2\n"}, "b has no header, but a has named columns"},
		{[]string{"x,y\n1,2\n", "1 1:5\n"}, "b has features by index"},
		{[]string{samples()["npy"], samples()["npy integers"]}, "b has 1 numbered features, but a has 2"},
		{[]string{samples()["totals"], "v;y\na;1\n"}, "a line 32: this row holds totals"},
		{[]string{"x,y\n", ""}, "a (with b): the table is empty"},
	} {
		paths := inFolder(t, c.files...)
		data, err := Files(t.Context(), paths, Options{})
		got := fmt.Sprint(err)
		if err == nil {
			got = dump(data)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.40q: got %s, want %s", c.files, got, c.want)
		}
		checkShares(t, paths, Options{}, 3)
	}
}

func TestRowsKeepTheirFileAndLine(t *testing.T) {
	data := must(Files(t.Context(), inFolder(t, "x,y\n1,2\n2,3\n", "y,x\n\n4,5\n6,oops\n"), Options{}))
	if _, _, err := table.Learn(data, table.Options{}); err == nil || !strings.HasPrefix(err.Error(), `b line 4: column "x" has "oops"`) {
		t.Error(err)
	}
}

func TestEachMatrixHasItsLabels(t *testing.T) {
	paths := inFolder(t, npyFile("<f4", "C", "1, 1", []float32{1}), npyFile("<f8", "C", "2, 1", []float64{0.1, 3}), "u\n", "v\nu\n")[:2]
	if got := dump(must(Files(t.Context(), paths, Options{Labels: "[cd]"}))); !strings.HasPrefix(got, "label[u|v|u]") || !strings.Contains(got, "1:0.1") {
		t.Error(got)
	}
	if _, err := Files(t.Context(), paths, Options{Labels: "c"}); err == nil || !strings.Contains(err.Error(), "one for each matrix") {
		t.Error(err)
	}
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"p10", "p9", ".p1.crc", "odd[1]"} {
		must(0, os.WriteFile(name, nil, 0o600))
	}
	for want, names := range map[string][]string{
		"[p9 p10]": {"*p*"}, "[odd[1] absent -]": {"odd[1]", "absent", "-"},
		"no file matches q*": {"q*"}, "given twice": {"p*", filepath.Join("x", "..", "p9")}, "neither a file nor a pattern": {"["},
	} {
		if got := fmt.Sprint(Expand(names...)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", names, got, want)
		}
	}
}

func TestSparseFilesStaySparseWhenJoined(t *testing.T) {
	paths := []string{saved(t, "1 3:1.5\n1\n1\n"), saved(t, "-1 900:2\n1\n")}
	x := must(Files(t.Context(), paths, Options{})).Matrix()
	if _, ok := x.(*matrix.Sparse[float64]); !ok {
		t.Errorf("got a %T", x)
	}
}
