package read

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

func converted(t *testing.T, o Options, paths ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	_, err := Convert(t.Context(), &out, paths, o, filepath.Join(t.TempDir(), "out"))
	return out.String(), err
}

func sameMeaning(t *testing.T, got, want *table.Table) {
	t.Helper()
	gotRows, gotLearned := meaning(got)
	wantRows, wantLearned := meaning(want)
	if gotLearned = strings.ReplaceAll(gotLearned, got.Source(), want.Source()); gotLearned != wantLearned {
		t.Fatalf("learned\n%.2000s\nand from the original\n%.2000s", gotLearned, wantLearned)
	}
	if !slices.Equal(gotRows, wantRows) {
		t.Fatalf("the rows are\n%.2000s\nand in the original\n%.2000s", strings.Join(gotRows, "\n"), strings.Join(wantRows, "\n"))
	}
}

func TestConvertedFilesMeanTheSame(t *testing.T) {
	for name, content := range samples() {
		t.Run(name, func(t *testing.T) {
			path := saved(t, content)
			want, wantErr := File(t.Context(), path, Options{})
			file, err := converted(t, Options{}, path)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("converting gave %v, and reading %v", err, wantErr)
			} else if err != nil {
				return
			}
			defer want.Close() //nolint:errcheck // it was only read
			sameMeaning(t, must(open(t, file, Options{})), want)
			checkShares(t, []string{saved(t, file)}, Options{}, 3)
			if again := must(converted(t, Options{}, saved(t, compressed(file)))); again != file {
				t.Error("converting it again changed it")
			}
		})
	}
}

// This has many batches, needs working files, and has more words than are remembered.
func TestLargeTablesConvert(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	const rows = 70_000
	path := saved(t, "name,group,day,x\n"+lines(rows, func(i int) string {
		return fmt.Sprintf("%s%d,g%d,%s,%s", strings.Repeat("n", 40), i, i/700, at(i, rows-1, "13/02/2024", "01/02/2024"), at(i, 9000, "", fmt.Sprint(i%9)))
	}))
	file := must(converted(t, Options{}, path))
	if !strings.Contains(file, `"repeats":true`) {
		t.Error("every word was remembered")
	}
	sameMeaning(t, must(open(t, file, Options{})), must(File(t.Context(), path, Options{})))
}

func TestConvertedFilesTakeLaterOptions(t *testing.T) {
	const content = "d,p,x\n01/02/2024,12%,-200\n03/04/2024,5,7\n"
	path := saved(t, content)
	file := must(converted(t, Options{}, path))
	trained := &table.Encoding{Fields: []table.Field{{Name: "d", Unit: "date", DateOrder: "mdy"}}, Missing: []string{"7"}}
	for _, o := range []Options{{Dates: "dmy", Percent: "points"}, {Missing: []string{"-200"}, Percent: "fraction"}, {Like: trained}} {
		want := dump(must(open(t, content, o)))
		if got := dump(must(open(t, file, o))); got != want {
			t.Errorf("%+v: got %s, want %s", o, got, want)
		}
		if got := dump(must(open(t, must(converted(t, o, path)), Options{}))); got != want {
			t.Errorf("%+v, when converting: got %s, want %s", o, got, want)
		}
	}
}

func TestConvertedFilesJoin(t *testing.T) {
	for _, name := range []string{"csv", "libsvm", "libsvm dense", "npy", "json"} {
		a, b := saved(t, samples()[name]), saved(t, samples()[name])
		joined := must(Files(t.Context(), []string{saved(t, must(converted(t, Options{}, a))), b}, Options{}))
		sameMeaning(t, joined, must(Files(t.Context(), []string{a, b}, Options{})))
		must(0, joined.Close())
	}
}

// The samples in testdata are what version 1 of the format made of these sources. They are never written again.
var stored = map[string]struct{ source, want string }{
	"table":  {"x,c,d\n2.50,a,1970-01-02\nNA,007,1970-01-03\n-1,a,1970-01-04\n", "x[2.5 NaN -1] c[a|007|a] d[1 2 3]"},
	"sparse": {"1 3:1.5\n-1 900:2\n1\n1\n1\n", "label[1 -1 1 1 1] ; 3:1.5 ; 900:2 ; ; ;"},
	"dense":  {npyFile("<f4", "C", "2, 2", []float32{1, 2, 3, 4}), "; 1:1 2:2 ; 1:3 2:4"},
}

func storedSample(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", name+"-v1.nadir")))
}

func TestStoredSamplesStillRead(t *testing.T) {
	for name, sample := range stored {
		if got := dump(must(open(t, sample.source, Options{}))); got != sample.want {
			t.Errorf("the source of %s: got %s, want %s", name, got, sample.want)
		}
		if got := dump(must(File(t.Context(), filepath.Join("testdata", name+"-v1.nadir"), Options{}))); got != sample.want {
			t.Errorf("%s: got %s, want %s", name, got, sample.want)
		}
	}
}

func TestEveryDamageIsRefused(t *testing.T) {
	for name := range stored {
		file := storedSample(name)
		check := func(content []byte, what string, at int) {
			if data, err := parsed(t, content, Options{}); err == nil {
				t.Errorf("%s, %s byte %d: read %s", name, what, at, dump(data))
			}
		}
		for i := range file {
			flipped := slices.Clone(file)
			flipped[i] ^= 1 << (i % 8)
			check(flipped, "changed at", i)
			check(file[:i], "cut at", i)
		}
		check(append(file, 0), "extended at", len(file))
	}
}

func TestDamageIsExplained(t *testing.T) {
	file := string(storedSample("table"))
	for want, content := range map[string]string{
		"is truncated":          file[:200],
		"is of version 2":       file[:8] + "\x02" + file[9:],
		"fail their checksum":   file[:70] + "x" + file[71:],
		"directory fails":       strings.Replace(file, `"rows":3`, `"rows":2`, 1),
		"copied as text":        strings.ReplaceAll(file, "\r\n", "\n"),
		"an array lies outside": string(resealed([]byte(strings.Replace(file, `"count":3}`, `"count":9999}`, 1)))),
	} {
		if _, err := open(t, content, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSourcesAreOptional(t *testing.T) {
	bare := strings.NewReplacer(`"files"`, `"other"`, `"lines"`, `"extra"`).Replace(string(storedSample("table")))
	data := must(open(t, string(resealed([]byte(bare))), Options{Missing: []string{"-1"}}))
	if got := dump(data); !strings.HasPrefix(got, "x[2.5 NaN NaN]") || data.Place(1) != "row 2" {
		t.Error(got, data.Place(1))
	}
}

// resealed gives a small file the lengths and checksums that fit it, by docs/reference/binary-format.md.
func resealed(file []byte) []byte {
	const trailer = 28
	if len(file) < trailer {
		return file
	}
	file, castagnoli := slices.Clone(file), crc32.MakeTable(crc32.Castagnoli)
	end := len(file) - trailer
	if body := int(binary.LittleEndian.Uint32(file[end:])); body+4 <= end {
		binary.LittleEndian.PutUint32(file[body:], crc32.Checksum(file[:body], castagnoli))
		binary.LittleEndian.PutUint64(file[end+8:], uint64(end-body-4))
		binary.LittleEndian.PutUint32(file[end+16:], crc32.Checksum(file[body:end+16], castagnoli))
	}
	return file
}

// FuzzConverted gets past the checksums, to the checks behind them.
func FuzzConverted(f *testing.F) {
	for name := range stored {
		f.Add(storedSample(name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, o := range []Options{{}, {Missing: []string{"a"}}} {
			data, err := parsed(t, resealed(content), o)
			if err != nil {
				return
			}
			for _, c := range data.Columns() {
				c.ClassIndices(c.Classes())
			}
			if e, _, err := table.Learn(data, table.Options{}); err == nil {
				e.Remarks(data)
				_, _, _ = e.Apply(data)
			}
			data.Where(data.Rows() - 1)
		}
	})
}

func TestAFailedWriteIsAnError(t *testing.T) {
	reader, writer := io.Pipe()
	must(0, reader.Close())
	if _, err := Convert(t.Context(), writer, []string{saved(t, samples()["csv"])}, Options{}, filepath.Join(t.TempDir(), "out")); err == nil {
		t.Error("a failed write went unnoticed")
	}
}
