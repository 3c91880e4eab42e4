package read

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/nadir/nadir/table"
)

// tree writes files at paths below a new folder, which it returns.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(content), 0o600))
	}
	return root
}

func TestAFolderIsReadWithItsPartitions(t *testing.T) {
	for format, part := range map[string]func(x int) string{
		"csv":       func(x int) string { return gzipped(fmt.Sprint("X\n", x)) },
		"json":      func(x int) string { return fmt.Sprintf(`{"X":%d}`, x) },
		"parquet":   func(x int) string { return parquetOf([]struct{ X int }{{x}}) },
		"converted": func(x int) string { return must(converted(t, Options{}, saved(t, fmt.Sprint("X\n", x)))) },
	} {
		root := tree(t, map[string]string{
			"run=3/at=1970-01-02 12%3A00%3A00/region=NA/part-10":                           part(2),
			"run=3/at=1970-01-02 12%3A00%3A00/region=NA/part-2":                            part(1),
			"run=3/at=1970-01-03/region=a%2Fb%25/part-0":                                   part(3),
			"run=3/at=__HIVE_DEFAULT_PARTITION__/region=__HIVE_DEFAULT_PARTITION__/part-0": part(4),
			"run=3/at=1970-01-03/region=a%2Fb%25/.part-0.crc":                              "crc",
			"run=3/_SUCCESS":            "",
			"run=3/_temporary/0/part-0": part(9),
		})
		for _, pattern := range []string{"", "*/*", "*/at=*/*/part*"} {
			paths := must(Expand(filepath.Join(root, filepath.FromSlash(pattern))))
			data := must(Files(t.Context(), paths, Options{}))
			if got := dump(data); got != "X[1 2 3 4] at[1.5 1.5 2 NaN] region[NA|NA|a/b%|]" {
				t.Errorf("%s under %q: got %s", format, pattern, got)
			}
			must(0, data.Close())
		}
		paths := must(Expand(root))
		checkShares(t, paths, Options{}, 3)
		reads(t, must(converted(t, Options{}, paths...)), Options{}, "X[1 2 3 4] at[1.5 1.5 2 NaN] region[NA|NA|a/b%|]")
	}
}

func TestOnePartHasItsPartitionsForAModel(t *testing.T) {
	const rows = batchRows + 1
	path := filepath.Join(tree(t, map[string]string{"dose=2.5/x=7/part": strings.Repeat(`{"x":1}`, rows)}), "dose=2.5", "x=7", "part")
	e, sum := encodingOf(t, "x,dose\n1,2\n3,4\n"), 0.0
	for batch, err := range Batches(t.Context(), path, Options{Like: e}) {
		x, _, err := e.Apply(must(batch, err))
		for row := range must(batch, err).Rows() {
			x.Row(row, func(_ int, v float64) { sum += v })
		}
	}
	if sum != 3.5*rows { // the file's own x wins
		t.Errorf("the features add up to %v", sum)
	}
}

func TestPandasDeclaresItsPartitions(t *testing.T) {
	const metadata = `{"columns":[{"field_name":"zip","pandas_type":"unicode"}]}`
	part := parquetOf([]struct{ X int }{{1}}, parquet.KeyValueMetadata("pandas", metadata))
	paths := must(Expand(tree(t, map[string]string{"zip=21/year=1/a": part, "zip=22/year=2/a": part})))
	hasFeatures(t, must(Files(t.Context(), paths, Options{})), "X zip=21 zip=22 year")
	keepsItsMeaning(t, paths...)
}

func TestMatricesHavePartitions(t *testing.T) {
	paths := must(Expand(tree(t, map[string]string{"site=a/part": "1 1:2\n", "site=b/part": "0 2:3\n"})))
	if got := dump(must(Files(t.Context(), paths, Options{}))); got != table.Label+"[1 0] site[a|b] ; 1:2 2:0 ; 1:0 2:3" {
		t.Errorf("got %s", got)
	}
	keepsItsMeaning(t, paths...)
}

func TestFoldersThatAreNoDataSet(t *testing.T) {
	for name, want := range map[string]string{"_SUCCESS": "holds no data file", "_delta_log/0.json": "Delta Lake"} {
		if _, err := Expand(tree(t, map[string]string{name: ""})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a folder with %s gives %v", name, err)
		}
	}
}
