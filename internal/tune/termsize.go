package tune

import (
	"context"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/validate"
)

// A search for terms keeps each split's rows on the heap, by column, so it takes a sample of a large table.
const (
	// It takes at most so many rows, cells and bytes, unless that leaves fewer than oneSplitRows.
	sampleRows, sampleCells, sampleBytes = 100_000, 3_000_000, 2 << 30
	// A row of one split takes about so many bytes for each column, for each output, and for its pairs.
	columnBytes, outputBytes, pairBytes = 100, 100, 2000
)

func columns(set *dataset.Set) int {
	if set.Encoding.Numbered != nil {
		return set.Encoding.Len()
	}
	return len(set.Encoding.Fields) + len(set.Encoding.Added)
}

func rowBytes(set *dataset.Set) float64 {
	return float64(columns(set)*columnBytes + len(set.Classes)*outputBytes + pairBytes)
}

// searchRoom returns the bytes that a hard limit leaves a search.
func searchRoom(set *dataset.Set) float64 { return set.Least(min(memory.Limit()/2, 1<<60)) }

// RoomForTerms reports whether a hard limit on memory allows a search by the default splits, on enough rows to tell by.
func RoomForTerms(set *dataset.Set) bool {
	rows := set.Share.Total * TermFolds
	if set.Share.Total >= oneSplitRows {
		rows = oneSplitRows
	}
	return float64(rows)*rowBytes(set) <= searchRoom(set)
}

// reserveSample returns about how many rows a search by some splits is to take, once there is room for them.
func reserveSample(ctx context.Context, set *dataset.Set, splits []validate.Split) (rows int, release func(), err error) {
	bytes := 0.0 // for a row, in all the splits
	for _, split := range splits {
		bytes += rowBytes(set) * float64(set.Count(split.Train)+set.Count(split.Test)) / float64(set.Share.Total)
	}
	rows = min(sampleRows, sampleCells/max(len(set.Classes), columns(set), 1), int(min(sampleBytes, searchRoom(set))/max(bytes, 1)))
	rows = max(rows, oneSplitRows)
	const work = "the search for terms"
	likely := bytes * float64(min(rows, set.Share.Total))
	if set.Shared() { // where searches always take turns
		return rows, func() {}, set.Agree(memory.Check(work, likely/4))
	}
	release, err = memory.Reserve(ctx, work, likely/4, likely, func() {})
	return rows, release, err
}
