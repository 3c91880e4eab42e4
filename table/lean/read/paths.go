package read

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/codec"
	"github.com/nadir/nadir/table/internal/scratch"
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
			err = explain(path, codec.Unsupported("a Delta Lake or Hudi table", advice))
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

// A partition is a column whose one value for a whole file is in the name of a folder
// above it: year=2024. Hive began the custom, and Spark, Arrow and DuckDB follow it.
type partition struct {
	key, value string
	declared   store.Type
}

// partitionsOf returns those of each file. They are the keys that all the files have. In
// training their values must also differ, since a folder such as run=3 may hold any data.
func (o Options) partitionsOf(paths ...string) [][]partition {
	all := lists.Map(paths, partitionsIn)
	files, varies := map[string]int{}, map[string]bool{} // by key
	for _, p := range slices.Concat(all...) {
		files[p.key]++
		varies[p.key] = varies[p.key] || !slices.Contains(all[0], p)
	}
	isColumn := func(p partition) bool { return files[p.key] == len(paths) && (o.Like != nil || varies[p.key]) }
	return lists.Map(all, func(found []partition) []partition { return lists.Filter(found, isColumn) })
}

func partitionsIn(path string) (found []partition) {
	for folder := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		key, value, ok := strings.Cut(folder, "=")
		if key, value = strings.TrimSpace(unescape(key)), unescape(value); !ok || key == "" {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		found = slices.DeleteFunc(found, func(outer partition) bool { return outer.key == key })
		found = append(found, partition{key: key, value: value})
	}
	return found
}

// unescape leaves a name alone if its % is no escape, as in a folder that a person named.
func unescape(name string) string {
	plain, _ := url.PathUnescape(name)
	return cmp.Or(plain, name)
}

func (j job) isPartition(name string) bool {
	return slices.ContainsFunc(j.partitions, func(p partition) bool { return store.NameKey(p.key) == store.NameKey(name) })
}

// withPartitions adds the partitions' columns to some rows, but for those that the file has itself.
func (j job) withPartitions(rows *store.Contents) (*store.Contents, error) {
	if len(j.partitions) == 0 {
		return rows, nil
	}
	c, space, hints := *rows, scratch.Near(rows.Mapped), j.hints()
	if space != nil {
		c.Release = sync.OnceValue(func() error { return errors.Join(space.Release(), rows.Close()) })
	}
	for _, p := range j.partitions {
		key := store.NameKey(p.key)
		if slices.ContainsFunc(rows.Columns, func(own *store.Cells) bool { return store.NameKey(own.Name) == key }) {
			continue
		}
		cells := &store.Cells{Name: p.key, Declared: store.Declared{Type: p.declared, HasNulls: true}}
		cells.Add(p.value)
		if cells = cells.Without(store.NewMissing(j.Missing)); !j.raw {
			cells.Interpret(hints(p.key))
		}
		err := errors.Join(repeat(space, &cells.Values, c.Rows), repeat(space, &cells.Codes, c.Rows),
			repeat(space, &cells.Decimals, c.Rows), repeat(space, &cells.Blanks, c.Rows))
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.Columns = append(slices.Clip(c.Columns), cells)
	}
	return &c, nil
}

// repeat makes n copies of a list's one element, if it has one.
func repeat[T scratch.Plain](space *scratch.Space, list *[]T, n int) error {
	if len(*list) == 0 {
		return nil
	}
	copies, err := scratch.Make[T](space, n)
	for i := range copies {
		copies[i] = (*list)[0]
	}
	*list = copies
	return err
}
