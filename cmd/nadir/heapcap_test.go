//go:build heapcap && linux

package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// heapCap is in bytes. Go's own tables take about 80 MB of it.
const heapCap = 128 << 20

// A folder is where one case keeps its files.
type folder struct {
	*testing.T
	path string
}

// run returns what a command prints. It has two threads, since each has buffers of its own.
func (t folder) run(limit, args string) (string, error) {
	command := exec.Command("sh", "-c", "ulimit -d "+limit+" && GOMAXPROCS=2 exec nadir "+args)
	command.Dir = t.path
	out, err := command.CombinedOutput()
	return string(out), err
}

func (t folder) succeed(limit, args string) {
	t.Helper()
	if out, err := t.run(limit, args); err != nil {
		t.Fatalf("nadir %s, under ulimit -d %s: %v\n%.2000s", args, limit, err, out)
	}
}

func (t folder) file(name string) string { return filepath.Join(t.path, name) }

func (t folder) create(name string, write func(w *bufio.Writer)) {
	t.Helper()
	file, err := os.Create(t.file(name))
	if err != nil {
		t.Fatal(err)
	}
	w := bufio.NewWriter(file)
	write(w)
	if w.Flush() != nil || file.Close() != nil {
		t.Fatal("cannot write", name)
	}
}

// randomRow fills a row, and returns a class that depends on its first cells.
func randomRow(r *rand.Rand, row []byte) (class int) {
	for j := range row {
		row[j] = byte(1 + r.Uint32()%9)
	}
	return min(int(row[0]+row[1]+row[2]+byte(r.IntN(12)))/21, 1)
}

func writeDense(t folder, r *rand.Rand) {
	t.Helper()
	const rows, cols = 135_000, 500
	var labels strings.Builder
	t.create("data", func(w *bufio.Writer) {
		_ = binary.Write(w, binary.BigEndian, []uint32{0x0c02, rows, cols}) // IDX of int32, which becomes float64
		row, wide := make([]byte, cols), make([]byte, 4*cols)
		for range rows {
			fmt.Fprintln(&labels, randomRow(r, row))
			for j, v := range row {
				wide[4*j+3] = v
			}
			_, _ = w.Write(wide)
		}
	})
	t.create("labels", func(w *bufio.Writer) { _, _ = w.WriteString(labels.String()) })
}

func writeSparse(t folder, r *rand.Rand) {
	t.Helper()
	const rows, stored, spacing = 56_500, 800, 8
	t.create("data", func(w *bufio.Writer) {
		row := make([]byte, stored)
		for range rows {
			line := strconv.AppendInt(w.AvailableBuffer(), int64(randomRow(r, row)), 10)
			for j, v := range row {
				line = append(strconv.AppendInt(append(line, ' '), int64(1+spacing*j+int(v)%spacing), 10), ":1"...)
			}
			_, _ = w.Write(append(line, '\n'))
		}
	})
}

func writeTable(t folder, r *rand.Rand) {
	t.Helper()
	const rows, numbers, words = 130_000, 500, 10
	t.create("data", func(w *bufio.Writer) {
		for j := range numbers + words {
			_, _ = fmt.Fprintf(w, "c%d,", j)
		}
		_, _ = fmt.Fprintln(w, "day,y")
		row := make([]byte, numbers+words)
		for i := range rows {
			line, class := w.AvailableBuffer(), randomRow(r, row)
			for j, v := range row {
				switch {
				case j >= numbers:
					line = append(line, 'a'+v%3, ',')
				case j == 9 && v == 9:
					line = append(line, "NA,"...)
				default:
					line = append(line, '0'+v, ',')
				}
			}
			_, _ = w.Write(fmt.Appendf(line, "2024-01-%02d,%s\n", 1+i%28, []string{"no", "yes", ""}[max(class, 2-i)]))
		}
	})
}

// sameButForScores lets the folds' scores differ a little, since a fold that is short of memory takes a leaner route.
func sameButForScores(a, b string) bool {
	const score = `"mean":([^,]+),"stderr"`
	without := func(model string) string { return regexp.MustCompile(score).ReplaceAllString(model, "") }
	return without(a) == without(b) && slices.EqualFunc(matches(score, a), matches(score, b), alike)
}

func TestDataFourTimesTheHeap(t *testing.T) {
	capped := strconv.Itoa(heapCap >> 10)
	for _, c := range []struct {
		name          string
		write         func(folder, *rand.Rand)
		reading, fits string
	}{
		{"dense", writeDense, " --labels labels", ""},
		{"sparse", writeSparse, "", ""},
		{"table", writeTable, "", " --target y"},
	} {
		t.Run(c.name, func(test *testing.T) {
			test.Parallel() // writing and converting use one core
			t := folder{test, test.TempDir()}
			c.write(t, rand.New(rand.NewPCG(1, 1)))
			t.succeed(capped, "convert data -o data.nadir"+c.reading)
			if info, err := os.Stat(t.file("data.nadir")); err != nil || info.Size() < 4*heapCap {
				t.Fatalf("the data is too small to test anything: %v, %v", info, err)
			}
			fit := c.fits + " --cv holdout --path-length 2 --path-ratio 0.5 --tol 1e-3"
			if out, err := t.run(capped, "fit data"+c.reading+fit); err == nil || !strings.Contains(out, "nadir convert") {
				t.Fatalf("a fit of the original is not sent to convert: %v\n%.2000s", err, out)
			}
			t.succeed("unlimited", "fit data -o parsed.json"+c.reading+fit)
			t.succeed(capped, "fit data.nadir -o mapped.json"+fit)
			parsed, _ := os.ReadFile(t.file("parsed.json"))
			if mapped, _ := os.ReadFile(t.file("mapped.json")); len(mapped) == 0 || !sameButForScores(string(mapped), string(parsed)) {
				t.Errorf("the models differ:\n%.2000s\n%.2000s", parsed, mapped)
			}
			t.succeed(capped, "eval mapped.json data.nadir")
			t.succeed(capped, "predict mapped.json data.nadir -o predictions.csv")
		})
	}
}
