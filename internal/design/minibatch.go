package design

import (
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// A Minibatch makes passes over a few rows at a time. It touches only the
// columns in which they have values, so on sparse rows its cost does not depend
// on the design's width. It is not safe for concurrent use.
type Minibatch struct {
	design  *Design
	worker  worker
	outputs int

	rows    []int // in the store
	total   int   // here and in other processes
	columns []int
	listed  []bool    // whether each column is among them
	scaled  []float64 // coefficients with the scale that sparse blocks leave out
}

// NewMinibatch prepares for passes with so many outputs.
func (d *Design) NewMinibatch(outputs int) *Minibatch {
	m := &Minibatch{design: d, worker: worker{block: d.store.newBlock(d.Transform)}, outputs: outputs}
	if d.store.sparse() {
		m.scaled = make([]float64, d.Width()*outputs)
	}
	if d.sparse {
		m.listed = make([]bool, d.Width())
	} else {
		m.columns = lists.UpTo(d.Width())
	}
	return m
}

// Load chooses the rows and returns their columns, in a slice that lasts until the next call.
// They are numbered as for [Design.Select].
func (m *Minibatch) Load(rows []int) (columns []int) {
	d := m.design
	m.total, rows = len(rows), d.Own(rows)
	m.rows = resize(m.rows, len(rows))
	for i, row := range rows {
		m.rows[i] = d.rows[row]
	}
	if !d.sparse {
		return m.columns
	}
	m.unlist()
	if sparse, ok := m.worker.block.(indexedBlock); ok {
		for block := range slices.Chunk(m.rows, d.store.blockRows(m.outputs)) {
			sparse.load(block)
			stored := sparse.stored()
			for i, start := range stored.Starts {
				for _, j := range stored.Indices[start:stored.Ends[i]] {
					m.list(int(j))
				}
			}
		}
	} else { // other processes hold sparse rows, and this one dense
		for j := range d.cols * min(len(rows), 1) {
			m.list(j)
		}
	}
	if !d.Local() {
		all := allGather(d, m.columns)
		m.unlist()
		for _, j := range all {
			m.list(j)
		}
	}
	if d.Ones {
		m.columns = append(m.columns, d.cols)
	}
	return m.columns
}

func (m *Minibatch) unlist() {
	for _, j := range m.columns {
		m.listed[j] = false
	}
	m.columns = m.columns[:0]
}

func (m *Minibatch) list(j int) {
	if !m.listed[j] {
		m.listed[j], m.columns = true, append(m.columns, j)
	}
}

// Sweep is [Design.Sweep] on the loaded rows, which visit numbers from 0. It
// reads coef and sets back in the loaded columns only.
func (m *Minibatch) Sweep(back, coef []float64, visit func(Batch)) {
	d, w, k := m.design, &m.worker, m.outputs
	if m.scaled == nil {
		clear(back)
	} else {
		m.scale(m.scaled, coef)
		coef = m.scaled
		for _, j := range m.columns {
			clear(back[j*k : (j+1)*k])
		}
	}
	for first, step := 0, d.store.blockRows(k); first < len(m.rows); first += step {
		b := w.batch(first, min(first+step, len(m.rows)), k, nil)
		w.load(m.rows[b.First:b.End])
		w.mul(b.Z, kernel.Wrap(d.Width(), k, coef))
		visit(b)
		w.addMulT(kernel.Wrap(d.Width(), k, back), b.Z)
	}
	if m.scaled != nil {
		m.scale(back, back)
	}
	if !d.Local() {
		parts := make([][]float64, len(m.columns))
		for at, j := range m.columns {
			parts[at] = back[j*k : (j+1)*k]
		}
		d.AllReduce(parts...)
	}
	d.visited.Add(int64(m.total))
}

func (m *Minibatch) scale(dst, coef []float64) {
	for _, j := range m.columns {
		scale := 1.0
		if j < m.design.cols {
			scale = m.design.Scale[j]
		}
		for at := j * m.outputs; at < (j+1)*m.outputs; at++ {
			dst[at] = scale * coef[at]
		}
	}
}
