package nadir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/validate"
)

// An identity tells one fit from another.
type identity struct {
	Data    []byte            // a digest
	Options map[string]string // those that are set
}

// mayChange lists the options that a fit can resume without: they say when to end, what to report, or who does the work.
var mayChange = []string{"Checkpointing", "KeepPath", "MaxIterations", "MaxPasses", "MaxTime", "Ranks"}

func (t *task) identity(ctx context.Context) (id identity, err error) {
	id.Options = map[string]string{}
	o := t.options
	if o.Neural() { // its weight decay counts, whether it was given or is the default
		o.L1, o.L2 = nil, &t.model.training.L2
	}
	describeOptions(id.Options, reflect.ValueOf(o))
	id.Data, err = t.digest(ctx)
	return id, err
}

// describeOptions goes by reflection, so that no new option can be forgotten.
func describeOptions(into map[string]string, options reflect.Value) {
	for field, value := range options.Fields() {
		if !field.IsExported() || value.IsZero() || slices.Contains(mayChange, field.Name) {
			continue
		}
		switch given := value.Interface().(type) {
		case *Model:
			sum := sha256.New()
			_ = given.Write(sum) // a model's numbers are finite, and a hash takes any bytes
			into[field.Name] = fmt.Sprintf("the model %.6x", sum.Sum(nil))
		case validate.Scheme:
			into[field.Name] = fmt.Sprint(given)
		default:
			switch kind := value.Kind(); {
			case kind == reflect.Struct:
				describeOptions(into, value)
			case kind == reflect.Func, kind == reflect.Interface, (kind == reflect.Map || kind == reflect.Slice) && value.Len() == 0:
			default:
				into[field.Name] = fmt.Sprint(reflect.Indirect(value))
			}
		}
	}
}

// digest is of the rows as the fit sees them, so it does not depend on their file's name or storage.
// It adds up a hash of each row and its number, so nor does it depend on how ranks share them.
func (t *task) digest(ctx context.Context) ([]byte, error) {
	const blockRows, words = 256, sha256.Size / 4
	rows, _ := t.data.X.Dims()
	groups, times, err := t.order()
	if err != nil {
		return nil, err
	}
	numbers := make([]float64, rows)
	for row := range numbers {
		numbers[row] = float64(t.share.First + row)
	}
	// Each of these is hashed by its place in the list, which must not change.
	besides := [][]float64{t.data.Y, t.data.Weights, t.data.Offsets, groups, numbers, t.counts, times}
	blocks := make([][words]uint32, (rows+blockRows-1)/blockRows)
	kernel.Parallel(ctx, len(blocks), func(b int) {
		var text []byte
		add := func(j int, value float64) {
			if value != 0 {
				text = binary.LittleEndian.AppendUint64(binary.AppendVarint(text, int64(j)), math.Float64bits(value))
			}
		}
		for row := b * blockRows; row < min((b+1)*blockRows, rows) && ctx.Err() == nil; row++ {
			t.data.X.Row(row, add)
			for i, list := range besides {
				if list != nil {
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
		total[w] = uint32(int64(t.share.Ranks.Total(float64(total[w]))))
	}
	sum := sha256.New()
	err = json.NewEncoder(sum).Encode([]any{t.model.Features(), t.model.classes, total})
	return sum.Sum(nil), cmp.Or(err, ctx.Err())
}

// order returns each row's group or time, if the options name a column for them.
func (t *task) order() (groups, times []float64, err error) {
	switch scheme := t.options.Scheme; {
	case scheme.Kind == validate.Grouped:
		var numbers []int
		numbers, err = t.groups()
		groups = convert(numbers, func(group int) float64 { return float64(group) })
	case scheme.Kind == validate.TimeOrdered && scheme.Column != "":
		times, err = t.table.Times(scheme.Column)
	}
	return groups, times, t.options.Ranks.Agree(err)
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
