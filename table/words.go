package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/words"
	"github.com/nadir/nadir/table/internal/scratch"
)

// A wordIndex turns texts into the features of a vocabulary.
type wordIndex struct {
	words, pieces map[string]int32
	idf           []float64
}

func newWordIndex(v *Vocabulary) *wordIndex {
	index := func(tokens []string, first int) map[string]int32 {
		features := make(map[string]int32, len(tokens))
		for k, token := range tokens {
			features[token] = int32(first + k)
		}
		return features
	}
	return &wordIndex{words: index(v.Words, 0), pieces: index(v.Pieces, len(v.Words)), idf: v.IDF}
}

// A wordRoom is the memory that finding a text's features needs.
type wordRoom struct {
	words.Splitter
	found []int32
}

// find returns a text's features in order, each as often as it occurs. They last until the room is used again.
func (w *wordIndex) find(text string, room *wordRoom) []int32 {
	room.found = room.found[:0]
	add := func(features map[string]int32, token []byte) {
		if feature, known := features[string(token)]; known {
			room.found = append(room.found, feature)
		}
	}
	room.Split(text, func(word []byte) { add(w.words, word) }, func(piece []byte) { add(w.pieces, piece) })
	slices.Sort(room.found)
	return room.found
}

// visit calls put with the values of the features that were found in a text.
func (w *wordIndex) visit(first int, found []int32, put func(feature int, value float64)) {
	firstPiece, _ := slices.BinarySearch(found, int32(len(w.words)))
	for _, group := range [2][]int32{found[:firstPiece], found[firstPiece:]} {
		squares := 0.0
		w.weigh(group, func(_ int, weight float64) { squares += weight * weight })
		length := math.Sqrt(squares)
		w.weigh(group, func(feature int, weight float64) { put(first+feature, weight/length) })
	}
}

func (w *wordIndex) weigh(found []int32, put func(feature int, weight float64)) {
	for len(found) > 0 {
		times, weight := 1, w.idf[found[0]]
		for times < len(found) && found[times] == found[0] {
			times++
		}
		if times > 1 {
			weight *= 1 + math.Log(float64(times))
		}
		put(int(found[0]), weight)
		found = found[times:]
	}
}

// foundWords has what [wordIndex.find] gives for each row of a column.
type foundWords struct {
	*wordIndex
	features     []int32
	starts, ends []int64
}

// findAll is unfinished if ctx ends.
func (w *wordIndex) findAll(ctx context.Context, work *scratch.Space, c Column) (*foundWords, error) {
	const chunkRows = 256
	starts, errStarts := scratch.Make[int64](work, c.len()+1)
	ends, errEnds := scratch.Make[int64](work, c.len())
	if err := cmp.Or(errStarts, errEnds); err != nil {
		return nil, err
	}
	for row := range c.len() {
		starts[row+1] = starts[row] + int64(len(c.Text(row))) + 1 // the most tokens that it can have
	}
	features, err := scratch.Make[int32](work, int(starts[c.len()]))
	if err != nil {
		return nil, err
	}
	kernel.ParallelChunks(ctx, c.len(), chunkRows, func(from, to int) {
		var room wordRoom
		for row := from; row < to; row++ {
			ends[row] = starts[row] + int64(copy(features[starts[row]:starts[row+1]], w.find(c.Text(row), &room)))
		}
	})
	return &foundWords{w, features, starts, ends}, nil
}

func (f *foundWords) in(row int) []int32 { return f.features[f.starts[row]:f.ends[row]] }

// stored counts the values of all the rows.
func (f *foundWords) stored() (n int) {
	for row := range f.ends {
		f.weigh(f.in(row), func(int, float64) { n++ })
	}
	return n
}
