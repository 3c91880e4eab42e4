package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/validate"
)

// ErrOtherFit is wrapped by the error for a checkpoint of other data or other options.
var ErrOtherFit = errors.New("the checkpoint is of another fit")

// An identity tells one fit from another.
type identity struct {
	Data    []byte // a digest
	Options map[string]string
}

// Open returns the journal of a fit, with any progress that was saved. It is nil if there is no store.
// With ranks only the first has a store, and the others resume from what it finds.
func Open(ctx context.Context, set *dataset.Set, o Options) (*Journal, error) {
	ranks := set.Share.Ranks
	if ranks.Rank() > 0 {
		o.Store, o.Notify = nil, nil
	}
	if !ranks.Any(o.Store != nil) {
		return nil, nil
	}
	var saved []byte
	var err error
	if o.Store != nil {
		saved, err = o.Store.Load()
	}
	if err := ranks.Agree(err); err != nil {
		return nil, err
	}
	now := identity{Options: describe(o.Identity())}
	if now.Data, err = digest(ctx, set, o.Scheme); err != nil {
		return nil, err
	}
	j := &Journal{options: o, rows: set.Table, due: time.Now().Add(cmp.Or(o.Every, defaultEvery))}
	if saved = ranks.Gather(saved)[0]; len(saved) == 0 {
		j.state = State{Identity: now, FairSplits: true}
		return j, nil
	}
	if err := j.state.decode(saved); err != nil {
		return nil, err
	}
	if found := j.state.Identity.differences(now); found != nil {
		return nil, fmt.Errorf("%w: %s; delete it to start again, or name another", ErrOtherFit, lists.Brief(found))
	}
	if last := j.state.Fit; last != nil {
		j.passes = last.Passes
		j.notify("resuming from the checkpoint, after iteration %d", last.Iterations)
	} else {
		j.notify("resuming from the checkpoint, at penalty number %d of the cross-validation", len(j.state.Curve.Points)+1)
	}
	return j, nil
}

// describe returns the text of each option that is set.
func describe(options map[string]any) map[string]string {
	texts := map[string]string{}
	for key, option := range options {
		value := reflect.ValueOf(option)
		empty := (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
		if !value.IsZero() && !empty {
			texts[key] = fmt.Sprint(reflect.Indirect(value))
		}
	}
	return texts
}

// differences says how a fit departs from the one that was saved.
func (saved identity) differences(now identity) (found []string) {
	both := maps.Clone(now.Options)
	maps.Copy(both, saved.Options)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if was, is := saved.Options[name], now.Options[name]; was != is {
			found = append(found, fmt.Sprintf("%s was %s and is now %s", name, cmp.Or(was, "unset"), cmp.Or(is, "unset")))
		}
	}
	if found == nil && !slices.Equal(saved.Data, now.Data) {
		return []string{"the data has changed"}
	}
	return found
}

// digest is of the rows as the fit sees them, so it does not depend on their file's name or storage.
// It adds up a hash of each row and its number, so nor does it depend on how ranks share them.
func digest(ctx context.Context, set *dataset.Set, scheme validate.Scheme) ([]byte, error) {
	const blockRows, words = 256, sha256.Size / 4
	var groups []int
	var times []float64
	var err error
	if scheme.Kind == validate.Grouped {
		groups, err = set.Groups(scheme.Column)
	} else if scheme.Kind == validate.TimeOrdered && scheme.Column != "" {
		times, err = set.Times(scheme.Column)
	}
	if err != nil {
		return nil, err
	}
	data, rows := set.Data, set.Share.Rows
	numbers := lists.Map(lists.UpTo(rows), func(row int) float64 { return float64(set.Share.First + row) })
	groupNumbers := lists.Map(groups, func(group int) float64 { return float64(group) })
	// Each of these is hashed by its place in the list, which must not change.
	besides := [][]float64{data.Y, data.Weights, data.Offsets, groupNumbers, numbers, set.Counts, times}
	blocks := make([][words]uint32, (rows+blockRows-1)/blockRows)
	kernel.Parallel(ctx, len(blocks), func(b int) {
		var text []byte
		add := func(j int, value float64) {
			if value != 0 {
				text = binary.LittleEndian.AppendUint64(binary.AppendVarint(text, int64(j)), math.Float64bits(value))
			}
		}
		for row := b * blockRows; row < min((b+1)*blockRows, rows) && ctx.Err() == nil; row++ {
			data.X.Row(row, add)
			for i, list := range besides {
				if len(list) > 0 {
					add(-1-i, list[row])
				}
			}
			hash := sha256.Sum256(text)
			for w := range words {
				blocks[b][w] += binary.LittleEndian.Uint32(hash[4*w:])
			}
			text = text[:0]
		}
	})
	var total [words]uint32
	for w := range total {
		for _, block := range blocks {
			total[w] += block[w]
		}
		total[w] = uint32(int64(set.Share.Ranks.Total(float64(total[w]))))
	}
	sum := sha256.New()
	err = json.NewEncoder(sum).Encode([]any{set.Encoding.Names(), set.Classes, total})
	return sum.Sum(nil), cmp.Or(err, ctx.Err())
}
