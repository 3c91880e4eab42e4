package read

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// Expand returns the files that some names stand for. A name that is no file's and has
// * ? or [ in it is a pattern, whose matches come in natural order: part2 before part10.
// It is an error if a pattern matches nothing, or if a file would be read twice.
func Expand(names ...string) (paths []string, err error) {
	for _, name := range names {
		if _, err := os.Stat(name); err == nil || !strings.ContainsAny(name, "*?[") {
			paths = append(paths, name)
			continue
		}
		matches, err := filepath.Glob(name)
		if err != nil {
			return nil, fmt.Errorf("%s is neither a file nor a pattern", name)
		}
		if !strings.HasPrefix(filepath.Base(name), ".") { // as in a shell
			matches = slices.DeleteFunc(matches, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s", name)
		}
		slices.SortFunc(matches, naturalOrder)
		paths = append(paths, matches...)
	}
	return paths, checkDistinct(paths)
}

func naturalOrder(a, b string) int {
	return cmp.Or(cmp.Compare(padNumbers(a), padNumbers(b)), cmp.Compare(a, b))
}

var digits = store.Pattern(`\d+`)

func padNumbers(text string) string {
	return digits().ReplaceAllStringFunc(text, func(number string) string { return fmt.Sprintf("%020s", number) })
}

func checkDistinct(paths []string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		resolved, err := filepath.Abs(path)
		if linked, errLink := filepath.EvalSymlinks(resolved); errLink == nil {
			resolved = linked
		}
		if err == nil && seen[resolved] {
			return fmt.Errorf("%s is given twice, and its rows would count twice", sourceName(path))
		}
		seen[resolved] = true
	}
	return nil
}

// labelFiles returns the file of labels for each matrix, or "" for each. They pair
// up in natural order, however the matrices were given: a shell puts x10 before x2.
func labelFiles(pattern string, matrices []string) ([]string, error) {
	n := len(matrices)
	labels := make([]string, n)
	if pattern == "" {
		return labels, nil
	}
	paths, err := Expand(pattern)
	if err == nil && len(paths) != n {
		err = fmt.Errorf("read.Options.Labels names %d of the %d files that are needed, one for each matrix; for several, give a pattern in quotes", len(paths), n)
	}
	if err != nil {
		return nil, err
	}
	order := make([]int, n)
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return naturalOrder(filepath.Clean(matrices[a]), filepath.Clean(matrices[b])) })
	for rank, k := range order {
		labels[k] = paths[rank]
	}
	return labels, nil
}
