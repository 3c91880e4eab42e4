package read

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/scratch"
	"github.com/nadir/nadir/table/internal/store"
)

// Files reads several files as one table, with their rows in the order given.
//
// Columns are matched by name, and are typed as if the rows were in one file. With several
// matrices, the options' Labels is a pattern that matches as many files, whose names sort as theirs do.
func Files(ctx context.Context, paths []string, o Options) (*table.Table, error) {
	d, err := newDataSet(paths, o)
	if err != nil {
		return nil, err
	}
	if len(paths) == 1 {
		return File(ctx, paths[0], d.job(0).Options)
	}
	return newTable(d.read(ctx))
}

// A dataSet joins files, or portions of them. It first collects their rows
// as parts, whose words are not yet interpreted, since that depends on all the rows.
type dataSet struct {
	Options
	paths, names, labels []string
	sizes                []int64 // 0 for a pipe
	partitions           [][]partition

	parts    [][]part       // of each file
	outlines []outline      // of each file
	endings  []ending       // of each file
	spool    *spool         // nil unless memory must not grow
	near     string         // set if the table is to stay off the heap
	mappings store.Mappings // of the parts
	indices  indexSet
}

// A part is some consecutive rows of a file, in memory or in the spool.
type part struct {
	rows         *store.Contents // nil if they are spooled
	offset, size int64           // in the spool
	rawIndices   bool            // the binary format does not record this
}

func newDataSet(paths []string, o Options) (*dataSet, error) {
	n := len(paths)
	if n == 0 {
		return nil, errors.New("there is no file to read")
	}
	labels, err := labelFiles(o.Labels, paths)
	return &dataSet{
		Options: o, paths: paths, names: lists.Map(paths, sourceName), labels: labels, sizes: lists.Map(paths, fileSize),
		partitions: o.partitionsOf(paths...), parts: make([][]part, n), outlines: make([]outline, n), endings: make([]ending, n),
	}, err
}

// job reads one of the files.
func (d *dataSet) job(file int) job {
	j := job{Options: d.Options, partitions: d.partitions[file], raw: true, inBatches: d.spool != nil}
	if j.Labels = d.labels[file]; d.spool != nil {
		j.near = d.near
	}
	if d.Progress != nil && !slices.Contains(d.sizes, 0) {
		before, total := sum(d.sizes[:file]), sum(d.sizes)
		j.Progress = func(done, _ int64) { d.Progress(before+done, total) }
	}
	return j
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// read collects and joins all the files. The caller closes the result, also after an error.
func (d *dataSet) read(ctx context.Context) (*store.Contents, error) {
	for file := range d.paths {
		if err := d.collect(ctx, file, d.job(file)); err != nil {
			return nil, errors.Join(err, d.release())
		}
	}
	return d.joinAlone(ctx)
}

func (d *dataSet) joinAlone(ctx context.Context) (*store.Contents, error) {
	whole, err := combine(d.names, d.outlines)
	if err != nil {
		return nil, errors.Join(err, d.release())
	}
	contents, err := d.join(ctx, &whole, &whole, 0)
	return contents, cmp.Or(err, d.checkEndings(d.endings))
}

// collect keeps the parts that a job reads from one of the files.
func (d *dataSet) collect(ctx context.Context, file int, j job) error {
	err := j.run(ctx, d.paths[file], func(rows *store.Contents) error { return d.keep(ctx, file, rows) })
	if errors.Is(err, ErrNoRows) && (len(d.paths) > 1 || j.portion != nil) {
		return nil // an export in several files often has an empty one
	}
	return err
}

// keep stores a part, and adds it to the outline of its file.
func (d *dataSet) keep(ctx context.Context, file int, rows *store.Contents) error {
	d.near, d.mappings = cmp.Or(d.near, rows.Mapped), append(d.mappings, rows.Mappings...)
	return rows.Mappings.Guard(func() (err error) {
		p := part{rows: rows}
		if d.spool != nil && rows.Mapped == "" {
			if p, err = d.spool.put(ctx, rows); err != nil {
				return err
			}
		}
		d.parts[file] = append(d.parts[file], p)
		d.indices.addPart(rows)
		return d.eachPiece(ctx, rows, func(piece *store.Contents) { d.outlines[file].add(outlineOf(piece)) })
	})
}

// eachPiece calls use with a part as it was before it was interpreted. A mapped part comes a batch at a time.
func (d *dataSet) eachPiece(ctx context.Context, rows *store.Contents, use func(*store.Contents)) error {
	if rows.Mapped == "" && (rows.Matrix == nil || rows.RawIndices) {
		use(rows)
		return ctx.Err()
	}
	missing := store.NewMissing(d.missing())
	return eachBatch(rows, func(piece *store.Contents) error {
		if rows.Matrix == nil {
			piece.Missing = union(piece.Missing, d.missing())
		}
		for k, cells := range piece.Columns {
			piece.Columns[k] = cells.Uninterpreted().Without(missing)
		}
		use(piece)
		return ctx.Err()
	})
}

// join copies the parts into one table, and lets go of them.
func (d *dataSet) join(ctx context.Context, whole, mine *outline, before int) (*store.Contents, error) {
	space := scratch.Near(d.near)
	j := newJoiner(d.Options, space, whole, mine, before)
	j.Source, j.Mapped, j.Mappings = title(d.names), d.near, d.mappings
	j.Release = func() error { return errors.Join(space.Release(), d.release()) }
	if err := j.allocate(space, mine); err != nil {
		return j.Contents, err
	}
	return j.Contents, d.mappings.Guard(func() error { return d.fill(ctx, j, space, whole, mine) })
}

func (d *dataSet) fill(ctx context.Context, j *joiner, space *scratch.Space, whole, mine *outline) (err error) {
	var features *stack
	if whole.Matrix.Present {
		features = newStack(whole, mine.Rows, &d.indices)
		j.Indices = slices.Clone(features.indices)
		if parts := slices.Concat(d.parts...); len(parts) == 1 && parts[0].rows != nil && features.holds(parts[0].rows) {
			j.Matrix, features = parts[0].rows.Matrix, nil
		} else if err := features.allocate(space, mine.Matrix.Stored); err != nil {
			return err
		}
	}
	for file := range d.paths {
		if err := d.joinFile(ctx, file, j, features); err != nil {
			return err
		}
	}
	if features != nil {
		j.Matrix, err = features.matrix(ctx)
	}
	if features != nil || !whole.Matrix.Present {
		err = errors.Join(err, d.release())
	}
	if err == nil {
		err = explain(j.Source, d.shiftIndices(j.Contents))
	}
	return err
}

func (d *dataSet) joinFile(ctx context.Context, file int, j *joiner, features *stack) (err error) {
	o := &d.outlines[file]
	isGrid := !o.Matrix.Present && !o.Keyed && o.Files == nil // only such a file may end in totals
	put := func(piece *store.Contents) {
		if features != nil {
			features.put(piece, j.filled)
		}
		j.put(piece)
		if isGrid {
			d.endings[file].add(endingOf(piece))
		}
	}
	for k := 0; k < len(d.parts[file]) && err == nil; k++ {
		p := d.parts[file][k]
		if p.rows == nil {
			p.rows, err = d.spool.get(ctx, p)
		} else if p.rows.Release == nil {
			d.parts[file][k] = part{} // so that its memory can serve the next
		}
		if err == nil {
			err = d.eachPiece(ctx, p.rows, put)
		}
	}
	return err
}

// checkEndings refuses a file that ends in a row of totals, given the endings of each share in order.
func (d *dataSet) checkEndings(shares ...[]ending) error {
	for file, name := range d.names {
		var e ending
		for _, endings := range shares {
			e.add(endings[file])
		}
		if err := e.check(); err != nil {
			return explain(name, err)
		}
	}
	return nil
}

// release unmaps the parts.
func (d *dataSet) release() (err error) {
	for _, p := range slices.Concat(d.parts...) {
		err = errors.Join(err, p.rows.Close())
	}
	clear(d.parts)
	if d.spool != nil {
		err = errors.Join(err, d.spool.space.Release())
	}
	return err
}
