package read

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// combine makes one outline of those of some files, if they can be one data set.
func combine(names []string, files []outline) (whole outline, err error) {
	first := slices.IndexFunc(files, func(o outline) bool { return o.Rows > 0 })
	if first < 0 {
		return whole, fmt.Errorf("%s: %w", title(names), errNoRows)
	}
	var sources []store.File
	for k, file := range files {
		switch kind, firstKind := file.describe(), files[first].describe(); {
		case file.Rows == 0:
			whole.Caveats = append(whole.Caveats, names[k]+" has no rows")
			continue
		case kind != firstKind:
			return whole, fmt.Errorf("%s has %s, but %s has %s, so they are not one data set", names[k], kind, names[first], firstKind)
		case !files[first].Matrix.Present && slices.Max(files[first].match(file.names())) < 0:
			return whole, fmt.Errorf("%s has none of the columns of %s, so they are not one data set", names[k], names[first])
		case differ(whole.Dates, file.Dates) || differ(whole.Percent, file.Percent):
			return whole, option.Errorf("%s was converted with other %s or %s than the files before it",
				names[k], option.Dates, option.Percent)
		case file.Files == nil:
			file.Files = []store.File{{Name: names[k]}}
		}
		for _, source := range file.Files {
			sources = append(sources, store.File{Name: source.Name, First: whole.Rows + source.First})
		}
		whole.add(file)
	}
	whole.Files = sources
	whole.Caveats = union(whole.Caveats, slices.Concat(mixedBases(names, files), repeatedSources(names, files)))
	for k, file := range files {
		lacking := slices.Index(file.match(whole.names()), -1)
		if lacking < 0 || file.Rows == 0 {
			continue
		}
		name := whole.Columns[lacking].Name
		if !file.Keyed {
			other := slices.IndexFunc(files, func(o outline) bool { return o.match([]string{name})[0] >= 0 })
			return whole, fmt.Errorf("%s has no column %.80q, which %s has; files of one data set need the same columns",
				names[k], name, names[max(other, 0)])
		}
		whole.Caveats = append(whole.Caveats, fmt.Sprintf("no record of %s has %.80q, which counts as missing there", names[k], name))
	}
	return whole, nil
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

func (o *outline) describe() string {
	switch {
	case o.Matrix.Indexed:
		return "features by index, as in LIBSVM"
	case o.Matrix.Present:
		return fmt.Sprintf("%d numbered features", o.Matrix.Cols)
	case o.HeaderlessColumns > 0:
		return "no header"
	default:
		return "named columns"
	}
}

// title is what messages call a data set.
func title(names []string) string {
	switch len(names) {
	case 1:
		return names[0]
	case 2:
		return names[0] + " (with " + names[1] + ")"
	default:
		return fmt.Sprintf("%s (with %d more files)", names[0], len(names)-1)
	}
}

// mixedBases returns a caveat if the indices of one LIBSVM file are, at both ends, one above another's.
// It is no error, since either may only lack a feature.
func mixedBases(names []string, files []outline) []string {
	fromZero := map[int]string{} // by the last index
	for k, file := range slices.Backward(files) {
		if file.Matrix.HasZero {
			fromZero[file.Matrix.Last] = names[k]
		}
	}
	for k, file := range files {
		last := file.Matrix.Last
		if other, ok := fromZero[last-1]; ok && !file.Matrix.HasZero {
			return []string{fmt.Sprintf("%s has indices 0 to %d, and %s has 1 to %d; if they mean the same features, "+
				"convert the first with its indices shifted by 1", other, last-1, names[k], last)}
		}
	}
	return nil
}

// repeatedSources returns a caveat if a converted file seems to hold rows that another file has too,
// as when a pattern matches both the parts and what was made of them.
func repeatedSources(names []string, files []outline) []string {
	type source struct {
		file int
		path string
	}
	seen := map[string][]source{} // by the number of rows and the base name
	for k, file := range files {
		sources := file.Files
		if sources == nil {
			sources = []store.File{{Name: names[k]}}
		}
		end := file.Rows
		for _, s := range slices.Backward(sources) {
			rows, base := end-s.First, filepath.Base(s.Name)
			like, path := fmt.Sprint(rows, " ", base), "/"+filepath.ToSlash(filepath.Clean(s.Name))
			if end = s.First; rows == 0 || s.Name == sourceName("-") {
				continue
			}
			for _, other := range seen[like] {
				converted := file.Files != nil || files[other.file].Files != nil
				if converted && other.file != k && (strings.HasSuffix(path, other.path) || strings.HasSuffix(other.path, path)) {
					return []string{fmt.Sprintf("%s and %s both have the rows of a file named %s, which may count twice",
						names[other.file], names[k], base)}
				}
			}
			seen[like] = append(seen[like], source{k, path})
		}
	}
	return nil
}
