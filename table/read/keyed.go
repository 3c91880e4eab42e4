package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// A keyed fills a builder from records that name their own cells. A record may lack
// a column or bring a new one.
type keyed struct {
	*builder
	byName, byKey map[string]int
	// awaited holds the model's columns that batches were given before any record had them.
	awaited map[int]bool
	stored  int64 // the bytes that the records take in the file
}

func newKeyed(j job) *keyed {
	k := &keyed{builder: newBuilder(j), byName: map[string]int{}, byKey: map[string]int{}, awaited: map[int]bool{}}
	k.Keyed = true
	return k
}

// startRow begins a record. Its line is 0 if the file has none.
func (k *keyed) startRow(line int) error {
	if k.pad(); k.full() {
		for _, f := range k.fields() {
			if _, ok := k.byKey[store.NameKey(f.Name)]; !ok {
				k.awaited[k.newColumn(f.Name)] = true
			}
		}
		k.pad()
		k.settle()
		if err := k.nextBatch(); err != nil {
			return err
		}
	}
	if k.Rows++; line > 0 {
		k.Lines = append(k.Lines, line)
	}
	return checkCells(int64(k.Rows), len(k.Columns), k.stored)
}

// pad makes the cells that the records so far have lacked missing.
func (k *keyed) pad() {
	for _, cells := range k.Columns {
		fillTo(cells, k.Rows)
	}
}

func fillTo(cells *store.Cells, rows int) {
	for len(cells.Values) < rows {
		cells.Add("")
	}
}

// set gives the present record a cell.
func (k *keyed) set(name, text string) error {
	j, known := k.byName[name]
	if !known {
		if err := checkCells(int64(k.Rows), len(k.Columns)+1, k.stored); err != nil {
			return err
		}
		j = k.columnFor(name)
	}
	cells := k.Columns[j]
	if len(cells.Values) == k.Rows {
		return fmt.Errorf("the record has %.80q twice", name)
	}
	delete(k.awaited, j)
	fillTo(cells, k.Rows-1)
	cells.Add(text)
	return nil
}

// columnFor returns the column of a name that is new, unless earlier records spelled it another way.
func (k *keyed) columnFor(name string) int {
	j, alike := k.byKey[store.NameKey(name)]
	if !alike || len(k.Columns[j].Values) == k.Rows {
		return k.newColumn(name)
	}
	k.byName[name], k.Columns[j].Aliases = j, append(k.Columns[j].Aliases, name)
	return j
}

func (k *keyed) newColumn(name string) int {
	j := len(k.Columns)
	cells := &store.Cells{Name: strings.TrimSpace(name), Notation: givenNotation(k.Decimal)}
	// The second is what pandas calls an index with no name.
	cells.Unnamed = cells.Name == "" || strings.HasPrefix(name, "__index_level_")
	if _, taken := k.byName[cells.Name]; taken || cells.Name == "" {
		cells.Name = store.PositionName(j)
	}
	k.byName[name], k.byName[cells.Name], k.byKey[store.NameKey(name)] = j, j, j
	k.addColumn(cells)
	return j
}

func (k *keyed) finish() error {
	if k.Rows == 0 || len(k.Columns) == 0 {
		return errNoRows
	}
	if i := slices.IndexFunc(k.Columns, func(c *store.Cells) bool { return k.awaited[k.byName[c.Name]] }); i >= 0 {
		return fmt.Errorf("no record has the column %q", k.Columns[i].Name)
	}
	k.pad()
	k.settle()
	return k.emit(k.Contents)
}

// native spells a number that a file stores as such, so that --decimal cannot change it.
func (o Options) native(number string) string {
	if o.Decimal == "," {
		return strings.Replace(number, ".", ",", 1)
	}
	return number
}
