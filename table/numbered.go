package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/option"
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

func learnNumbered(t *Table, o Options) (*Encoding, error) {
	if len(o.Features)+len(o.Drop)+len(o.Categorical) > 0 {
		return nil, option.Errorf("%s, %s and %s choose among named columns, but %s has numbered features",
			option.Features, option.Drop, option.Categorical, t.title())
	}
	return &Encoding{Numbered: numbering(t)}, nil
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
	previous := -1
	for _, index := range n.Indices {
		if index <= previous {
			return errors.New("the indices of the features are out of order")
		}
		previous = index
	}
	return nil
}

// number returns the number of a feature.
func (n *Numbered) number(feature int) int {
	if n.Indices != nil {
		return n.Indices[feature]
	}
	return n.First + feature
}

// feature returns the feature that has a number, if there is one.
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
	var unseen Note
	for row := range t.Rows() {
		x.Row(row, func(col int, value float64) {
			if value == 0 {
				return
			}
			if feature, ok := n.feature(given.number(col)); ok {
				b.Put(feature, value)
				return
			}
			if unseen.Cells == 0 {
				unseen.First, unseen.Where = strconv.Itoa(given.number(col)), t.Where(row)
			}
			unseen.Cells++
		})
		b.EndRow()
	}
	renumbered, err := b.Matrix(t.context(), n.Count)
	if unseen.Cells == 0 {
		return renumbered, nil, err
	}
	return renumbered, Notes{unseen}, err
}
