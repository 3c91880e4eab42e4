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

	"github.com/nadir/nadir/cluster"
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

// The key of a fit's set of terms among its options, and the only set that there was before that key.
const termsKey, lines = "Terms", "lines"

// Load returns the journal of a fit, with any progress that was saved. It is nil if there is no store.
// With ranks only the first has a store, and the others resume from what it finds.
func Load(ranks *cluster.Group, o Options) (*Journal, error) {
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
	j := &Journal{options: o}
	if saved = ranks.Gather(saved)[0]; len(saved) == 0 {
		return j, nil
	}
	return j, j.state.decode(saved)
}

// BeforeTerms reports whether there is progress, saved by a Nadir that could only fit lines.
func (j *Journal) BeforeTerms() bool {
	return j != nil && j.state.Identity.Data != nil && j.state.Identity.Options[termsKey] == ""
}

// Open begins a fit to some rows, or resumes it if the progress is of that fit. The options are those that affect
// its result, by keys that never change. The scheme may name a column of groups or times.
func (j *Journal) Open(ctx context.Context, set *dataset.Set, scheme validate.Scheme, options func() map[string]any) (err error) {
	if j == nil {
		return nil
	}
	now := identity{Options: describe(options())}
	if now.Data, err = digest(ctx, set, scheme); err != nil {
		return err
	}
	j.rows, j.due = set.Table, time.Now().Add(cmp.Or(j.options.Every, defaultEvery))
	if j.state.Identity.Data == nil {
		j.state = State{Identity: now, FairSplits: true}
		return nil
	}
	if found := j.state.Identity.differences(now); found != nil {
		return fmt.Errorf("%w: %s; delete it to start again, or name another", ErrOtherFit, lists.Brief(found))
	}
	switch last := j.state.Fit; {
	case now.Options[termsKey] != lines:
		j.Notify("choosing the terms again, to resume from the checkpoint")
	case last != nil:
		j.passes = last.Passes
		j.Notify(resuming, last.Iterations)
	default:
		j.Notify("resuming from the checkpoint, at penalty number %d of the cross-validation", len(j.state.Curve.Points)+1)
	}
	return nil
}

const resuming = "resuming from the checkpoint, after iteration %d"

// ChoseTerms is told the held-out score of a search for terms, which tells one outcome from another. Saved
// coefficients are only of use with the same terms, and another processor or another Nadir may find others.
func (j *Journal) ChoseTerms(score float64) {
	if j == nil {
		return
	}
	if last := j.state.Fit; last != nil && j.state.TermsScore == math.Float64bits(score) {
		j.Notify(resuming, last.Iterations)
	} else if last != nil {
		j.state.Fit = nil
		j.Notify("starting the fit again, since the checkpoint has other terms or penalties")
	}
	j.state.TermsScore = math.Float64bits(score)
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
	before, both := map[string]string{termsKey: lines}, maps.Clone(now.Options)
	maps.Copy(before, saved.Options)
	maps.Copy(both, saved.Options)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if was, is := before[name], now.Options[name]; was != is {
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
