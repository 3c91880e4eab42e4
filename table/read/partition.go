package read

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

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
