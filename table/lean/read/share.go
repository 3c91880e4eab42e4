package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// Share reads one rank's share of the table that [Files] would read. Every rank must
// call it, with the same files and options, and if one fails all return its error.
// The function gather must do as [cluster.Group.Gather] does.
//
// The shares are consecutive rows, in the order of the ranks, of about equal size on disk.
// One may be empty. Each has the columns, notations, units and feature numbers of the whole.
func Share(ctx context.Context, paths []string, o Options, rank, ranks int,
	gather func(ctx context.Context, mine []byte) (all [][]byte, err error),
) (*table.Table, error) {
	if ranks == 1 {
		return Files(ctx, paths, o)
	}
	s := &sharer{link: &link{ctx: ctx, rank: rank, size: ranks, gather: gather}}
	if err := s.divide(ctx, paths, o); err != nil {
		return nil, err
	}
	whole, mine, before, err := s.outline(ctx)
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	contents, err := s.join(ctx, &whole, &mine, before)
	all, err := exchange(s.link, s.endings, err)
	if err == nil {
		err = s.checkEndings(all...)
	}
	return newTable(contents, err)
}

// A link is the [cluster.Communicator] behind a caller's gather. Reading takes no sums.
type link struct {
	cluster.Communicator
	ctx        context.Context
	rank, size int
	gather     func(context.Context, []byte) ([][]byte, error)
	err        error // of gather, which is then not called again
}

func (l *link) Size() int { return l.size }

func (l *link) Gather(mine []byte) (all [][]byte) {
	if l.err == nil {
		all, l.err = l.gather(l.ctx, mine)
	}
	return all
}

// exchange returns every rank's value. If any rank has failed or was interrupted, all get its error.
func exchange[T any](l *link, mine T, failure error) ([]T, error) {
	ranks, failure := cluster.New(l), cmp.Or(failure, l.ctx.Err())
	if slices.Contains(cluster.All(ranks, errors.Is(failure, context.Canceled)), true) {
		return nil, context.Canceled
	}
	all, err := cluster.All(ranks, mine), ranks.Agree(failure)
	return all, cmp.Or(l.err, err)
}

type sharer struct {
	*dataSet
	*link
	portions map[int]*portion // of the files that this rank reads; nil for the whole of one
}

// A division is what a rank tells the others before it reads.
type division struct {
	Sizes      []int64
	LineCounts map[int]lineCount // by file
}

// divide finds this rank's portion of each file, and where in the text that begins.
func (s *sharer) divide(ctx context.Context, paths []string, o Options) (err error) {
	var mine division
	if s.dataSet, err = newDataSet(paths, o); err == nil {
		mine, err = s.measure(ctx)
	}
	all, err := exchange(s.link, mine, err)
	if err != nil {
		return err
	}
	if r := slices.IndexFunc(all, func(d division) bool { return !slices.Equal(d.Sizes, all[0].Sizes) }); r >= 0 {
		return fmt.Errorf("rank %d finds other files, or files of other sizes, than rank 0; all must see the same data", r)
	}
	for file, p := range s.portions {
		if p == nil {
			continue
		}
		p.measuring = false
		for _, earlier := range all[:s.rank] {
			p.begin(earlier.LineCounts[file])
		}
	}
	return nil
}

func (s *sharer) measure(ctx context.Context) (division, error) {
	mine := division{s.sizes, map[int]lineCount{}}
	for _, path := range slices.Concat(s.paths, lists.Filter(s.labels, func(path string) bool { return path != "" })) {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
			return mine, fmt.Errorf("%s is no regular file, so ranks cannot share it", sourceName(path))
		} else if err != nil {
			return mine, err
		}
	}
	s.portions = map[int]*portion{}
	from, to := s.cut(s.rank), s.cut(s.rank+1)
	for file, size := range s.sizes {
		switch p := (&portion{from: max(from, 0), to: min(to, size), size: size, measuring: true}); {
		case p.from >= p.to:
		case p.to-p.from == size:
			s.portions[file] = nil
		default:
			j := s.job(file)
			j.portion, j.Progress, s.portions[file] = p, nil, p
			if err := s.collect(ctx, file, j); err != nil {
				return mine, err
			}
			mine.LineCounts[file] = p.lineCount
		}
		from, to = from-size, to-size
	}
	return mine, nil
}

// cut returns where a rank's share begins, in the bytes of all the files one after
// another. It prefers the edge of a file, since a compressed one is costly to divide.
func (s *sharer) cut(rank int) int64 {
	total, ranks := sum(s.sizes), int64(s.size)
	even, slack, edge := scaled(total, int64(rank), ranks), total/(20*ranks), int64(0)
	best := even
	for _, size := range append([]int64{0}, s.sizes...) {
		if edge += size; max(edge-even, even-edge) <= slack {
			best, slack = edge, max(edge-even, even-edge)
		}
	}
	return best
}

// scaled returns n·part/whole, whose product may be too large for an int64.
func scaled(n, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(n), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}

// findings is what a rank tells the others once it has read.
type findings struct {
	Outlines []outline
	Indices  []int // of LIBSVM
}

// outline reads this rank's parts, and returns their outline, the whole's, and the rows of earlier ranks.
func (s *sharer) outline(ctx context.Context) (whole, mine outline, before int, err error) {
	for file := 0; file < len(s.paths) && err == nil; file++ {
		if p, ours := s.portions[file]; ours {
			j := s.job(file)
			j.portion = p
			err = s.collect(ctx, file, j)
		}
	}
	all, err := exchange(s.link, findings{s.outlines, s.indices.sorted()}, err)
	if err != nil {
		return whole, mine, 0, err
	}
	files := make([]outline, len(s.paths))
	for rank, theirs := range all {
		for _, index := range theirs.Indices {
			s.indices.add(index)
		}
		for file, o := range theirs.Outlines {
			if files[file].add(o); rank < s.rank {
				before += o.Rows
			}
		}
	}
	whole, err = combine(s.names, files)
	// The whole's names first, so that this rank's columns match as the whole's did.
	for _, c := range whole.Columns {
		mine.Columns = append(mine.Columns, columnOutline{Name: c.Name})
	}
	for _, o := range s.outlines {
		mine.add(o)
	}
	return whole, mine, before, err
}
