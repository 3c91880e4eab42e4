package screen

import (
	"context"
	"hash/fnv"
)

// Draws gives each row a random number from 0 to 1, which follows from the seed and
// the row's own cells. So a row draws the same in any file, whatever the other rows or the order of
// the features, which go by their names. Equal rows draw apart, unless [Rows.Copies] numbered them alike.
func (r Rows) Draws(ctx context.Context, names []string, copies []int, seed uint64) ([]float64, error) {
	keys := make([]int, len(names))
	for j, name := range names {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(name)) // a hash takes any bytes
		keys[j] = int(hash.Sum32() >> 1)
	}
	hashes, err := r.hashes(ctx, keys)
	if err != nil {
		return nil, err
	}
	draws, earlier := make([]float64, len(hashes)), map[uint64]uint64{}
	var originals []float64
	for row, y := range concat(r, r.Y) {
		if copies != nil && copies[row] < len(originals) {
			draws[row] = originals[copies[row]]
			continue
		}
		cells := mix(uint64(hashes[row]) + hashCell(0, y))
		draws[row] = float64(portable(mix(mix(cells+seed)+earlier[cells]))) / (1 << 52)
		if earlier[cells]++; copies != nil {
			originals = append(originals, draws[row])
		}
	}
	return draws, nil
}
