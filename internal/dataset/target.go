package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

// fewValues is the most whole numbers that could as well be classes as amounts.
const fewValues = 30

// learnTarget finds the classes, and the family unless that was given.
func (s *Set) learnTarget() (err error) {
	if s.Reconstructs() {
		return nil
	}
	name := s.Columns.Target
	target, _ := s.Table.Find(name) // the rows were selected by it
	if s.Family == "" {
		if s.Family, err = s.chooseFamily(target); err != nil {
			return err
		}
	}
	if s.Family == linear.Logistic && s.holdsShares(target) {
		s.Family = linear.Shares
	}
	if s.Columns.Exposure && s.Kind().Link != family.Log {
		return option.Errorf("%s needs a log link, as in poisson, negbin, gamma, tweedie and log-linear, and this model is %s; "+
			"to add a column to its score, use %s", option.Exposure, s.Family.Base(), option.Offset)
	}
	if !s.Family.Classifies() {
		return s.checkDomain(target)
	}
	s.Classes = target.Classes()
	const mostProbabilities = 1e9 // a softmax fit holds one for every row and class
	switch count := len(s.Classes); {
	case count == 1:
		return errOneValue(target)
	case count > 2 && !s.PerClass():
		return option.Errorf("%s needs two classes, and %s has %d: %s; use %s softmax",
			s.Family, name, count, lists.Brief(s.Classes), option.Model)
	case count > fewValues && 2*count > s.Share.Total:
		return fmt.Errorf("%s has %d values in %d rows, too many to be classes: %s", name, count, s.Share.Total, lists.Brief(s.Classes))
	case float64(count)*float64(s.Share.Rows) > mostProbabilities:
		return fmt.Errorf("%d rows times %d classes is past the limit of %g", s.Share.Rows, count, mostProbabilities)
	}
	return nil
}

// holdsShares reports whether a logistic model's target is shares, and not classes. It must have a fraction,
// and more than two values unless there are counts of trials.
func (s *Set) holdsShares(target table.Column) bool {
	if numeric, doubt := target.Numeric(); !numeric || doubt != nil {
		return false
	}
	values, _ := target.Floats() // any error comes again when the rows are encoded
	outside := family.Of(linear.Shares).Domain.Excludes
	return s.anyOf(values, isFraction) && (s.Columns.Counts != "" && !s.anyOf(values, outside) || len(target.Classes()) > 2)
}

// checkDomain refuses a target that the family cannot be fitted to, and names one that could.
func (s *Set) checkDomain(target table.Column) error {
	y, err := target.Floats()
	domain := s.Kind().Fits()
	row := slices.IndexFunc(y, domain.Excludes)
	if row < 0 {
		return err
	}
	return option.Errorf("%s, column %s: %s cannot be %s; %s %s would take it",
		s.Table.Where(row), target.Name(), domain.Noun, target.Text(row), option.Model, domain.Taker(y))
}

func errOneValue(target table.Column) error {
	return fmt.Errorf("%s is %s in every row, so there is nothing to learn", target.Name(), target.Classes()[0])
}

func (s *Set) chooseFamily(target table.Column) (linear.Family, error) {
	numeric, doubt := target.Numeric()
	if numeric && doubt == nil {
		return s.chooseNumericFamily(target)
	}
	switch len(target.Classes()) {
	case 1:
		return "", errOneValue(target)
	case 2:
		return linear.Logistic, nil
	default:
		return linear.Softmax, doubt
	}
}

func (s *Set) chooseNumericFamily(target table.Column) (linear.Family, error) {
	values, err := target.Floats()
	if err := s.Agree(err); err != nil {
		return "", err
	}
	whole := !s.anyOf(values, isFraction)
	switch {
	case s.Columns.Exposure && whole:
		return linear.Poisson, nil
	case s.Columns.Exposure:
		return linear.LogLinear, nil
	}
	values = sortedSet(values)
	if !whole { // then it matters only whether there are more than two
		values = values[:min(len(values), 3)]
	}
	values = sortedSet(cluster.Concat(s.Share.Ranks, values))
	count, first, last := len(values), values[0], values[len(values)-1]
	switch {
	case count == 1:
		return "", errOneValue(target)
	case count == 2:
		return linear.Logistic, nil
	case whole && (count <= fewValues || (first == 0 || first == 1) && last-first == float64(count-1)):
		return "", option.Errorf("%s has %d whole numbers from %g to %g, which could be classes or amounts: "+
			"choose %s softmax, or %s amounts or linear", target.Name(), count, first, last, option.Model, option.Model)
	}
	return linear.LeastSquares, nil
}

// sortedSet sorts values and drops the repeats, in place.
func sortedSet[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

// MostCoefficients is the limit on a linear model's features times its outputs.
const MostCoefficients = 200_000_000

// checkSize refuses a model that is too large to fit, before its coefficients are allocated.
func (s *Schema) checkSize() error {
	const mostClasses = 100_000
	features, outputs := s.Encoding.Len(), 1
	if len(s.Classes) > 2 {
		outputs = len(s.Classes)
	}
	switch {
	case outputs > mostClasses:
		return fmt.Errorf("%s has %d classes, past the limit of %d", s.Columns.Target, outputs, mostClasses)
	case features > MostCoefficients/outputs:
		return fmt.Errorf("%d features times %d outputs is past the limit of %d coefficients", features, outputs, MostCoefficients)
	}
	return nil
}

// Class returns the place of a label among the classes, or a negative number.
func (s *Schema) Class(label string) int {
	return table.Texts(s.Columns.Target, []string{label}).ClassIndices(s.Classes)[0]
}

// MakePositive puts one of two classes second, by its label, unless that is empty.
func (s *Set) MakePositive(label string) error {
	switch class := s.Class(label); {
	case label == "":
	case len(s.Classes) != 2:
		return option.Errorf("%s is for a target of two classes, and this model is %s", option.Positive, s.describeModel())
	case class < 0:
		return option.Errorf("%s: %s has no class %q; it has %s", option.Positive, s.Columns.Target, label, lists.Brief(s.Classes))
	case class == 0:
		slices.Reverse(s.Classes)
		for row, y := range s.Data.Y {
			s.Data.Y[row] = 1 - y
		}
	}
	return nil
}

// CheckThreshold refuses a model that a threshold cannot serve.
func (s *Schema) CheckThreshold() error {
	if len(s.Classes) == 2 && s.Kind().Link.Probabilities() {
		return nil
	}
	return option.Errorf("%s is for the probability of one of two classes, and this model is %s", option.Threshold, s.describeModel())
}

func (s *Schema) describeModel() string {
	if s.PerClass() {
		return fmt.Sprintf("%s, with %d classes", s.Family, len(s.Classes))
	}
	return string(s.Family.Base())
}

// WeighClasses multiplies each row's weight in Data by its class's, which is given by its label.
// If balanced is set, it first gives every class the same total weight.
func (s *Set) WeighClasses(given map[string]float64, balanced bool) error {
	if !balanced && len(given) == 0 {
		return nil
	}
	if s.Classes == nil {
		return fmt.Errorf("class weights are for a classifier, and this model is %s", s.Family)
	}
	rows := slices.Clone(s.Weights)
	if rows == nil {
		rows = slices.Repeat([]float64{1}, len(s.Data.Y))
	}
	weights := slices.Repeat([]float64{1}, len(s.Classes))
	if balanced {
		totals, all := make([]float64, len(weights)), 0.0
		for row, y := range s.Data.Y {
			totals[int(y)] += rows[row]
			all += rows[row]
		}
		s.Share.Ranks.Sum(totals)
		all = s.Share.Ranks.Total(all)
		weights = lists.Map(totals, func(total float64) float64 { return all / total / float64(len(totals)) })
	}
	for _, label := range slices.Sorted(maps.Keys(given)) {
		class := s.Class(label)
		if class < 0 {
			return fmt.Errorf("class weights: %s has no class %q; it has %s", s.Columns.Target, label, lists.Brief(s.Classes))
		}
		weights[class] *= given[label]
	}
	for row, y := range s.Data.Y {
		rows[row] *= weights[int(y)]
	}
	s.Data.Weights, s.ClassWeights = rows, weights
	return nil
}

// Strata returns the stratum of each row: its class or, for counts and shares, whether its target is above zero.
func (s *Set) Strata() []int { return lists.Map(s.Data.Y, s.stratum()) }

func (s *Schema) stratum() func(y float64) int {
	switch link := s.Kind().Link; {
	case link.Classifies():
		return func(y float64) int { return int(y) }
	case link == family.Log || link == family.Share:
		return func(y float64) int { return int(kernel.Bit(y > 0)) }
	default:
		return func(float64) int { return 0 }
	}
}

// StrataOf lists, in order, the strata that some rows are in.
func (s *Set) StrataOf(rows []int) []int {
	var found []int
	stratum, seen := s.stratum(), make([]bool, max(len(s.Classes), 2))
	for _, row := range rows {
		if k := stratum(s.Data.Y[row]); !seen[k] {
			found, seen[k] = append(found, k), true
		}
	}
	return sortedSet(cluster.Concat(s.Share.Ranks, found))
}

// Places finds, among the set's classes, those of a model that was fitted to some of its rows.
// It goes by the rows, since labels are spelled and ordered anew if those that are left are all numbers.
func (s *Set) Places(classes []string, rows []int) []int {
	target, _ := s.Table.Select(rows).Find(s.Columns.Target) // the rows were selected by it
	places, y := make([]int, len(classes)), cluster.Concat(s.Share.Ranks, kernel.Pick(s.Data.Y, rows))
	for i, class := range cluster.Concat(s.Share.Ranks, target.ClassIndices(classes)) {
		if class >= 0 {
			places[class] = int(y[i])
		}
	}
	return places
}
