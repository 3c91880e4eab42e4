package nadir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A task is a table made ready to fit.
type task struct {
	options Options
	table   *table.Table    // the rows that are used
	share   cluster.Share   // their place among all the ranks'
	data    linear.Data     // with the class weights
	weights []float64       // without them; nil if all are 1
	counts  []float64       // of cases, which the weights include
	scheme  validate.Scheme // the options', with its column of times found
	linear  linear.Options
	model   *Model // all but the coefficients
	match   match  // with the features of [Options.Init]
	journal *journal
	overlap float64 // of the splits that choose the penalty
}

func newTask(t *table.Table, o Options) (*task, error) {
	if t == nil {
		return nil, errNoTable
	}
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if o.Neural() {
		o.L1 = new(0.0) // so that no penalty is to be chosen
	}
	m, err := newModel(t, o)
	if err != nil {
		return nil, err
	}
	m.training.L1, m.training.L2 = *cmp.Or(o.L1, new(0.0)), *cmp.Or(o.L2, new(0.0))
	if t, m.training.Skipped, err = m.usableRows(across(o.Ranks, t), o.Ranks); err != nil {
		return nil, err
	}
	if t, err = m.learnEncoding(t, o); err != nil {
		return nil, err
	}
	if err := o.Ranks.Agree(m.learnTarget(t, o.Model, o.Ranks)); err != nil {
		return nil, err
	}
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	data, _, err := m.labelled(t)
	if err := o.Ranks.Agree(err); err != nil {
		return nil, err
	}
	data.Ranks = o.Ranks
	counts, _ := numbersIn(t, m.counts) // the weights were made from them
	if o.cut != 0 {
		data.Weights = o.cut.share(data.Weights, counts)
	}
	data.X = matrix.Compact(data.X) // once, for all the folds to share

	named, share := t.Matrix() == nil, o.Ranks.Share(t.Rows())
	m.training.Rows, m.training.NoIntercept = share.Total, o.NoIntercept
	if o.Neural() && o.L2 == nil {
		m.training.L2 = neural.L2For(m.family, share.Total)
	}
	m.training.Standardized = *cmp.Or(o.Standardize, &named)
	task := &task{
		options: o, table: t, share: share, data: data, weights: data.Weights, counts: counts, scheme: o.Scheme, model: m,
		linear: linear.Options{Family: m.family, NoIntercept: o.NoIntercept, Delta: o.Delta, Impute: named, Seed: o.Seed},
	}
	if o.Scheme.Kind == validate.TimeOrdered {
		if task.scheme.Column, err = t.TimeColumn(o.Scheme.Column, m.target); err != nil {
			return nil, err
		}
	}
	if m.training.Standardized {
		task.linear.Standardize = m.encoding.Numeric()
	}
	o.configure(&task.linear, o.Progress)
	if err := errors.Join(task.weighClasses(), task.constrain()); err != nil {
		return nil, err
	}
	if o.Delta != 0 && !m.kind().HasDelta {
		return nil, option.Errorf("%s is for %s huber, and this model is %s", option.Delta, option.Model, m.family)
	}
	if o.Init != nil {
		task.match, err = task.matchInit()
	}
	return task, err
}

// newModel starts a model with the names of the columns that are not features.
func newModel(t *table.Table, o Options) (*Model, error) {
	m := &Model{family: o.Model, weights: o.Weights, counts: o.Counts, offset: o.Offset}
	switch {
	case m.reconstructs():
	case o.Target == "" && t.Matrix() == nil:
		names := convert(t.Columns(), table.Column.Name)
		return nil, option.Errorf("say which column to predict, with %s; the columns are %s",
			option.Target, listEnds(names))
	case len(t.Columns()) == 0:
		return nil, errNoLabels(t)
	default:
		m.target = cmp.Or(o.Target, table.Label)
	}
	for _, name := range []*string{&m.target, &m.weights, &m.counts, &m.offset} {
		if *name == "" {
			continue
		}
		column, err := t.Find(*name)
		if err != nil {
			return nil, err
		}
		*name = column.Name()
	}
	switch {
	case m.target != "" && slices.Contains([]string{m.weights, m.counts, m.offset}, m.target):
		return nil, fmt.Errorf("the target %s cannot also be the weights, the counts or the offset", m.target)
	case m.counts != "" && m.counts == m.weights:
		return nil, option.Errorf("%s cannot be both %s and %s", m.counts, option.Weights, option.Counts)
	}
	return m, nil
}

func errNoLabels(t *table.Table) error {
	return option.Errorf("%s has no targets; give a file of them with %s", cmp.Or(t.Source(), "the matrix"), option.Labels)
}

var errNoTable = errors.New("there is no table")
