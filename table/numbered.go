package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/table/internal/store"
)

// Numbered describes features that have numbers for names.
type Numbered struct {
	Count int `json:"count"`
	// First is the number of the first feature, if they count up with no gap.
	First int `json:"first"`
	// Indices holds the number of each feature, in increasing order, if there are gaps.
	Indices []int `json:"indices,omitempty"`
	// LIBSVM says that the numbers are a file's indices, not the positions of a matrix's columns.
	LIBSVM bool `json:"libsvm,omitempty"`
}

func numbering(t *Table) *Numbered {
	_, cols := t.contents.Matrix.Dims()
	indices := t.contents.Indices
	n := &Numbered{Count: cols, First: 1, LIBSVM: indices != nil}
	if len(indices) > 0 {
		n.First = indices[0]
		if indices[cols-1] != n.First+cols-1 {
			n.Indices = indices
		}
	}
	return n
}

func (n *Numbered) validate() error {
	if n.Count < 0 || n.Count > math.MaxInt32 || n.First < 0 || n.First > math.MaxInt32-n.Count+1 {
		return fmt.Errorf("there cannot be %d features numbered from %d", n.Count, n.First)
	}
	if n.Indices != nil && len(n.Indices) != n.Count {
		return fmt.Errorf("%d indices for %d features", len(n.Indices), n.Count)
	}
	for j, index := range n.Indices {
		if index < 0 || j > 0 && index <= n.Indices[j-1] {
			return errors.New("the indices of the features are out of order")
		}
	}
	return nil
}

func (n *Numbered) number(feature int) int {
	if n.Indices != nil {
		return n.Indices[feature]
	}
	return n.First + feature
}

func (n *Numbered) feature(number int) (int, bool) {
	if n.Indices != nil {
		return slices.BinarySearch(n.Indices, number)
	}
	return number - n.First, number >= n.First && number-n.First < n.Count
}

func (n *Numbered) apply(t *Table) (matrix.Matrix, Notes, error) {
	switch given := numbering(t); {
	case !given.LIBSVM && given.Count != n.Count:
		return nil, nil, fmt.Errorf("%s has %d features, but the model takes %d", t.title(), given.Count, n.Count)
	case !given.LIBSVM, given.Count == n.Count && given.First == n.First && slices.Equal(given.Indices, n.Indices):
		return t.Matrix(), nil, nil
	case !n.LIBSVM && given.First == 0:
		return nil, nil, fmt.Errorf("%s counts features from 0, but the model was fitted to a matrix and counts them from 1", t.title())
	default:
		return n.renumber(t, given)
	}
}

// renumber copies the values of t into the columns that have the same numbers here.
func (n *Numbered) renumber(t *Table, given *Numbered) (matrix.Matrix, Notes, error) {
	x := t.Matrix()
	stored := 0
	for row := range t.Rows() {
		x.Row(row, func(int, float64) { stored++ })
	}
	b, err := store.NewSparseBuilder(t.space, t.Rows(), stored)
	if err != nil {
		return nil, nil, err
	}
	var notes Notes
	for row := range t.Rows() {
		x.Row(row, func(col int, value float64) {
			switch feature, known := n.feature(given.number(col)); {
			case value == 0:
			case known:
				b.Put(feature, value)
			case notes == nil:
				notes = Notes{{Cells: 1, First: strconv.Itoa(given.number(col)), Where: t.Where(row)}}
			default:
				notes[0].Cells++
			}
		})
		b.EndRow()
	}
	renumbered, err := b.Matrix(t.context(), n.Count)
	return renumbered, notes, err
}
