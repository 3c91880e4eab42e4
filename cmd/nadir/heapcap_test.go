//go:build heapcap && linux

package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// heapCap is in bytes. Go's own tables take about 80 MB of it.
const heapCap = 128 << 20

// runNadir returns what a command prints. It has two threads, since each has buffers of its own.
func runNadir(limit, args string) (string, error) {
	out, err := exec.Command("sh", "-c", "ulimit -d "+limit+" && GOMAXPROCS=2 exec nadir "+args).CombinedOutput()
	return string(out), err
}

func succeed(t *testing.T, limit, args string) string {
	t.Helper()
	out, err := runNadir(limit, args)
	if err != nil {
		t.Fatalf("nadir %s, under ulimit -d %s: %v\n%.2000s", args, limit, err, out)
	}
	return out
}

func create(t *testing.T, name string, write func(w *bufio.Writer)) {
	t.Helper()
	file, err := os.Create(name)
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

func writeDense(t *testing.T, r *rand.Rand) {
	t.Helper()
	const rows, cols = 135_000, 500
	var labels strings.Builder
	create(t, "data", func(w *bufio.Writer) {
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
	create(t, "labels", func(w *bufio.Writer) { _, _ = w.WriteString(labels.String()) })
}

func writeSparse(t *testing.T, r *rand.Rand) {
	t.Helper()
	const rows, stored, spacing = 56_500, 800, 8
	create(t, "data", func(w *bufio.Writer) {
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

func writeTable(t *testing.T, r *rand.Rand) {
	t.Helper()
	const rows, numbers, words = 130_000, 500, 10
	create(t, "data", func(w *bufio.Writer) {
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

func TestDataFourTimesTheHeap(t *testing.T) {
	capped := strconv.Itoa(heapCap >> 10)
	for _, c := range []struct {
		name          string
		write         func(*testing.T, *rand.Rand)
		reading, fits string
	}{
		{"dense", writeDense, " --labels labels", ""},
		{"sparse", writeSparse, "", ""},
		{"table", writeTable, "", " --target y"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c.write(t, rand.New(rand.NewPCG(1, 1)))
			succeed(t, capped, "convert data -o data.nadir"+c.reading)
			if info, err := os.Stat("data.nadir"); err != nil || info.Size() < 4*heapCap {
				t.Fatalf("the data is too small to test anything: %v, %v", info.Size(), err)
			}
			fit := c.fits + " --cv kfold:2 --path-length 2 --path-ratio 0.1"
			if _, err := runNadir(capped, "fit data"+c.reading+fit); err == nil {
				t.Fatal("the cap does not stop a fit of the original")
			}
			succeed(t, "unlimited", "fit data -o parsed.json"+c.reading+fit)
			succeed(t, capped, "fit data.nadir -o mapped.json"+fit)
			parsed, _ := os.ReadFile("parsed.json")
			if mapped, _ := os.ReadFile("mapped.json"); len(mapped) == 0 || string(mapped) != string(parsed) {
				t.Errorf("the models differ:\n%.2000s\n%.2000s", parsed, mapped)
			}
			succeed(t, capped, "eval mapped.json data.nadir")
			succeed(t, capped, "predict mapped.json data.nadir -o predictions.csv")
		})
	}
}
