package nadir

import "fmt"

// remarks says what the user should know about how the table was taken.
func (t *task) remarks() []string {
	remarks := t.model.encoding.Remarks(t.table, t.model.target)
	if names := t.giveaways(); len(names) > 0 {
		remarks = append(remarks, fmt.Sprintf("One column alone all but gives away %s: %s. If it is not known at prediction time, name it in --drop.",
			t.model.target, listSome(names)))
	}
	return remarks
}

// checkSize refuses a model that is too large to fit, before its coefficients are allocated.
func (m *Model) checkSize() error {
	const maxClasses, maxCoefficients = 100_000, 200_000_000
	features, outputs := m.encoding.Len(), 1
	if len(m.classes) > 2 {
		outputs = len(m.classes)
	}
	switch {
	case outputs > maxClasses:
		return fmt.Errorf("%s has %d classes, past the limit of %d", m.target, outputs, maxClasses)
	case features > maxCoefficients/outputs:
		return fmt.Errorf("%d features times %d outputs is past the limit of %d coefficients", features, outputs, maxCoefficients)
	}
	return nil
}
