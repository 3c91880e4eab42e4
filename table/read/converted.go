package read

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/packed"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// readConverted maps a file that [Convert] wrote.
func (j job) readConverted(in *input) error {
	if j.Header != DetectHeader || j.Encoding != "" || j.Delimiter != "" || j.Decimal != "" {
		return option.Errorf("%s, %s, %s and %s are for text; give them to convert, which made this file",
			option.Encoding, option.Delimiter, option.Decimal, option.Header)
	}
	space := scratch.Near(cmp.Or(j.near, here)) // for a pipe or a compressed file
	content, unmap, err := in.rest(space, 0, math.MaxInt64)
	if err != nil {
		return err
	}
	contents, err := j.unpack(in.ctx, content)
	if err != nil {
		return errors.Join(err, unmap())
	}
	contents.Mapped, contents.Mappings, contents.Release = in.location(), in.mappings, sync.OnceValue(unmap)
	if len(contents.Files) == 0 { // another program wrote it
		contents.Files = []store.File{{Name: contents.Mapped}}
	}
	switch {
	case j.Labels != "" && (contents.Matrix == nil || len(contents.Columns) > 0):
		return errors.Join(errOwnTargets, contents.Close())
	case contents.Matrix != nil:
		return j.emitIndexed(contents, nil)
	case !j.raw && j.readsOtherwise(contents):
		if contents, err = j.reinterpret(in.ctx, contents); err != nil {
			return err
		}
	}
	return j.emit(contents)
}

func (j job) unpack(ctx context.Context, content []byte) (*store.Contents, error) {
	file, err := packed.Open(content)
	if err != nil {
		return nil, err
	}
	from, to := j.portion.of(file.Rows)
	return file.Read(ctx, from, to)
}

// readsOtherwise reports whether the options or the model could give a cell another value than it was converted with.
func (o Options) readsOtherwise(c *store.Contents) bool {
	if len(union(c.Missing, o.Missing)) > len(c.Missing) || len(union(c.NotMissing, o.NotMissing)) > len(c.NotMissing) ||
		o.Dates != "" && o.Dates != c.Dates || o.Percent != "" && o.Percent != c.Percent {
		return true
	}
	hints := o.hints()
	return slices.ContainsFunc(c.Columns, func(cells *store.Cells) bool {
		trained := hints(cells.Name).Trained
		return trained != nil && (cells.Doubt != nil || cells.Reading != *trained)
	})
}

func (j job) reinterpret(ctx context.Context, c *store.Contents) (*store.Contents, error) {
	d, err := newDataSet([]string{c.Mapped}, j.Options)
	if err == nil {
		err = d.keep(ctx, 0, c)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return d.joinAlone(ctx)
}
