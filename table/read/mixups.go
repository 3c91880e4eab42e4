package read

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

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
	type likeness struct {
		base string
		rows int
	}
	type source struct {
		file int
		path string
	}
	seen := map[likeness][]source{}
	for k, file := range files {
		sources := file.Files
		if sources == nil {
			sources = []store.File{{Name: names[k]}}
		}
		end := file.Rows
		for _, s := range slices.Backward(sources) {
			like, path := likeness{filepath.Base(s.Name), end - s.First}, "/"+filepath.ToSlash(filepath.Clean(s.Name))
			if end = s.First; like.rows == 0 || s.Name == sourceName("-") {
				continue
			}
			for _, other := range seen[like] {
				converted := file.Files != nil || files[other.file].Files != nil
				if converted && other.file != k && (strings.HasSuffix(path, other.path) || strings.HasSuffix(other.path, path)) {
					return []string{fmt.Sprintf("%s and %s both have the rows of a file named %s, which may count twice", names[other.file], names[k], like.base)}
				}
			}
			seen[like] = append(seen[like], source{k, path})
		}
	}
	return nil
}
