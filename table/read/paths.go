package read

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// Expand returns the files that some names stand for. A name that is no file's and has
// * ? or [ in it is a pattern, and a folder stands for all the files below it. Both give
// their files in natural order, part2 before part10, without hidden ones or markers such as _SUCCESS.
// It is an error if either gives none, or if a file would be read twice.
func Expand(names ...string) (paths []string, err error) {
	for _, name := range names {
		matches, err := match(name)
		if err != nil {
			return nil, err
		}
		before := len(paths)
		for _, path := range matches {
			if paths, err = appendFiles(paths, path); err != nil {
				return nil, err
			}
		}
		if len(paths) == before && len(matches) == 1 {
			return nil, fmt.Errorf("the folder %s holds no data file", matches[0])
		} else if len(paths) == before {
			return nil, fmt.Errorf("no file matches %s", name)
		}
	}
	return paths, checkDistinct(paths)
}

func match(name string) ([]string, error) {
	if _, err := os.Stat(name); err == nil || !strings.ContainsAny(name, "*?[") {
		return []string{name}, nil
	}
	matches, err := filepath.Glob(name)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a file nor a pattern", name)
	}
	matches = slices.DeleteFunc(matches, func(path string) bool {
		base := filepath.Base(path) // as in a shell, only a pattern that begins as a hidden name does matches it
		return isHidden(base) && base[0] != filepath.Base(name)[0] && (base[0] == '.' || filepath.Ext(base) == "")
	})
	slices.SortFunc(matches, naturalOrder)
	return matches, nil
}

// isHidden has Spark's rule for what in a folder is no data: checksums, markers and work in progress.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// appendFiles appends a path, or the files below it if it is a folder.
func appendFiles(paths []string, path string) ([]string, error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() { // reading reports a fault
		return append(paths, path), nil
	}
	entries, err := os.ReadDir(path)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return naturalOrder(a.Name(), b.Name()) })
	for i := 0; i < len(entries) && err == nil; i++ {
		switch name := entries[i].Name(); {
		case name == "_delta_log" || name == ".hoodie":
			const advice = "its files may hold deleted rows, so save it as plain Parquet"
			err = explain(path, errUnsupported("a Delta Lake or Hudi table", advice))
		case !isHidden(name):
			paths, err = appendFiles(paths, filepath.Join(path, name))
		}
	}
	return paths, err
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
		err = option.Errorf("%s names %d of the %d files that are needed, one for each matrix; for several, give a pattern in quotes",
			option.Labels, len(paths), n)
	}
	if err != nil {
		return nil, err
	}
	order := lists.UpTo(n)
	slices.SortStableFunc(order, func(a, b int) int { return naturalOrder(filepath.Clean(matrices[a]), filepath.Clean(matrices[b])) })
	for rank, k := range order {
		labels[k] = paths[rank]
	}
	return labels, nil
}
