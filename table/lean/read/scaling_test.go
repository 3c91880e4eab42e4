package read

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkScaling reads a table, and then one with ten times the rows or the columns.
// Neither the time nor the bytes allocated should grow more than twelve times.
func BenchmarkScaling(b *testing.B) {
	for _, format := range []string{"csv", "jsonl", "libsvm"} {
		for _, shape := range [][2]int{{5000, 50}, {50_000, 50}, {5000, 500}} {
			b.Run(fmt.Sprintf("%s/%dx%d", format, shape[0], shape[1]), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "data")
				must(0, os.WriteFile(path, []byte(randomTable(format, shape[0], shape[1])), 0o600))
				b.ReportAllocs()
				for b.Loop() {
					must(File(b.Context(), path, Options{}))
				}
			})
		}
	}
}

func randomTable(format string, rows, cols int) string {
	r := rand.New(rand.NewPCG(1, 0))
	cells := make([]string, cols)
	line := func(start, separator, end string, cell func(j int) string) string {
		for j := range cells {
			cells[j] = cell(j)
		}
		return start + strings.Join(cells, separator) + end
	}
	value := func(int) string { return strconv.FormatFloat(r.NormFloat64(), 'f', 4, 64) }
	switch format {
	case "csv":
		header := line("", ",", "\n", func(j int) string { return fmt.Sprint("x", j) })
		return header + lines(rows, func(int) string { return line("", ",", "", value) })
	case "jsonl":
		return lines(rows, func(int) string {
			return line("{", ",", "}", func(j int) string { return fmt.Sprintf(`"x%03d":%s`, j, value(j)) })
		})
	default:
		return lines(rows, func(int) string {
			return line("1 ", " ", "", func(j int) string { return fmt.Sprint(j+100, ":", value(j)) })
		})
	}
}
