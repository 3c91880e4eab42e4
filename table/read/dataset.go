package read

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"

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
	contents, err := d.read(ctx)
	if err != nil {
		return nil, err
	}
	return table.FromStore(contents), nil
}

// A dataSet joins files, or portions of them. It first collects their rows
// as parts, whose words are not yet interpreted, since that depends on all the rows.
type dataSet struct {
	Options
	paths, names, labels []string
	sizes                []int64 // 0 for a pipe
	partitions           [][]partition

	outlines []outline           // of each file
	held     [][]*store.Contents // the parts of each file that are not in the spool
	spool    *spool              // nil unless memory must not grow
	near     string              // set if the table is to stay off the heap
	mappings store.Mappings      // of the parts
	indices  indexSet
	endings  []ending
}

func newDataSet(paths []string, o Options) (*dataSet, error) {
	n := len(paths)
	if n == 0 {
		return nil, errors.New("there is no file to read")
	}
	d := &dataSet{Options: o, paths: paths, outlines: make([]outline, n), held: make([][]*store.Contents, n), endings: make([]ending, n)}
	for _, path := range paths {
		var size int64
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && path != "-" {
			size = info.Size()
		}
		d.names, d.sizes = append(d.names, sourceName(path)), append(d.sizes, size)
	}
	d.partitions = o.partitionsOf(paths...)
	var err error
	d.labels, err = labelFiles(o.Labels, paths)
	return d, err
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

// read collects and joins all the files.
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
	if err == nil {
		err = d.checkEndings(d.endings)
	}
	if err != nil {
		return nil, errors.Join(err, contents.Close())
	}
	return contents, nil
}

func (d *dataSet) collect(ctx context.Context, file int, j job) error {
	for part, err := range parts(ctx, d.paths[file], j) {
		if errors.Is(err, ErrNoRows) && (len(d.paths) > 1 || j.portion != nil) {
			return nil // an export in parts often has an empty one
		}
		if err == nil {
			err = d.keep(ctx, file, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *dataSet) keep(ctx context.Context, file int, part *store.Contents) error {
	if part.Mapped != "" && d.near == "" {
		d.near = part.Mapped
	}
	d.mappings = append(d.mappings, part.Mappings...)
	return part.Mappings.Guard(func() error { return d.note(ctx, file, part) })
}

func (d *dataSet) note(ctx context.Context, file int, part *store.Contents) error {
	if d.indices.note(part); d.spool == nil || part.Mapped != "" {
		d.held[file] = append(d.held[file], part)
	} else if err := d.spool.put(ctx, file, part); err != nil {
		return err
	}
	for piece, err := range d.pieces(ctx, part) {
		if err != nil {
			return err
		}
		d.outlines[file].add(outlineOf(piece))
	}
	return nil
}

// pieces yields a part as it was before it was interpreted, and a mapped one a little at a time.
func (d *dataSet) pieces(ctx context.Context, part *store.Contents) iter.Seq2[*store.Contents, error] {
	return func(yield func(*store.Contents, error) bool) {
		if part.Mapped == "" && (part.Matrix == nil || part.Unnumbered) {
			yield(part, ctx.Err())
			return
		}
		missing := store.NewMissing(d.missing())
		for piece, err := range inBatches(part) {
			if err == nil && part.Matrix == nil {
				piece.Missing = union(piece.Missing, d.missing())
			}
			for k := 0; err == nil && k < len(piece.Columns); k++ {
				piece.Columns[k] = piece.Columns[k].Uninterpreted().Without(missing)
			}
			if !yield(piece, errors.Join(err, ctx.Err())) {
				return
			}
		}
	}
}

// join copies the parts into one table, and lets go of them.
func (d *dataSet) join(ctx context.Context, whole, mine *outline, before int) (*store.Contents, error) {
	space := scratch.Near(d.near)
	release := func() error { return errors.Join(space.Release(), d.release()) }
	j, err := newJoiner(d.Options, space, whole, mine, before)
	if err != nil {
		return &store.Contents{Release: release}, err
	}
	j.Source, j.Mapped, j.Mappings, j.Release = title(d.names), d.near, d.mappings, release
	return j.Contents, d.mappings.Guard(func() error { return d.fill(ctx, j, space, whole, mine) })
}

func (d *dataSet) fill(ctx context.Context, j *joiner, space *scratch.Space, whole, mine *outline) (err error) {
	var features *stack
	if whole.Matrix.Present {
		features = newStack(whole, mine, &d.indices)
		j.Indices = slices.Clone(features.indices)
		if held := slices.Concat(d.held...); len(held) == 1 && features.holds(held[0], whole) {
			j.Matrix, features = held[0].Matrix, nil
		} else if err := features.allocate(space, whole, mine); err != nil {
			return err
		}
	}
	for file := range d.paths {
		if err := d.joinFile(ctx, file, j, features); err != nil {
			return err
		}
	}
	if features != nil {
		j.Matrix, err = features.matrix()
	}
	if features != nil || !whole.Matrix.Present {
		err = errors.Join(err, d.release())
	}
	if err == nil {
		err = explain(j.Source, d.shiftIndices(j.Contents))
	}
	return err
}

func (d *dataSet) joinFile(ctx context.Context, file int, j *joiner, features *stack) error {
	o := &d.outlines[file]
	for part, err := range d.partsOf(ctx, file) {
		if err != nil {
			return err
		}
		for piece, err := range d.pieces(ctx, part) {
			if err != nil {
				return err
			}
			if features != nil {
				features.put(piece, j.filled)
			}
			if j.put(piece); !o.Matrix.Present && !o.Keyed && o.Files == nil {
				d.endings[file].add(endingOf(piece))
			}
		}
	}
	return nil
}

func (d *dataSet) partsOf(ctx context.Context, file int) iter.Seq2[*store.Contents, error] {
	if d.spool != nil && d.held[file] == nil {
		return d.spool.parts(ctx, file)
	}
	return func(yield func(*store.Contents, error) bool) {
		for k, part := range d.held[file] {
			if part.Release == nil {
				d.held[file][k] = nil // its memory can serve the next
			}
			if !yield(part, nil) {
				return
			}
		}
	}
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
	for _, part := range slices.Concat(d.held...) {
		err = errors.Join(err, part.Close())
	}
	if clear(d.held); d.spool != nil {
		err = errors.Join(err, d.spool.space.Release())
	}
	return err
}
