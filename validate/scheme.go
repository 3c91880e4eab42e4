package validate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/nadir/nadir/internal/kernel"
)

// A Kind is a way to hold rows out.
type Kind string

// The kinds, as [ParseScheme] reads them.
const (
	Stratified  Kind = "kfold"     // kfold:K is [KFold]
	Plain       Kind = "plain"     // plain:K is [KFold] with no regard to strata
	HoldOut     Kind = "holdout"   // holdout:F holds out a random share of each stratum
	Shuffled    Kind = "shuffle"   // shuffle:N:F does so N times
	Exhaustive  Kind = "leave-out" // leave-out:P holds out every set of P rows in turn
	TimeOrdered Kind = "time"      // time:COLUMN:K predicts each of the last K blocks of time from all that precede it
	Grouped     Kind = "group"     // group:COLUMN:K makes folds that never part the rows of a group
)

// A Scheme is a way to split any set of rows. Zero is stratified 10-fold.
type Scheme struct {
	Kind Kind
	// Count is the number of splits, by default 10 (5 in time order), or of rows left out, by default 1.
	Count int
	// Fraction is the share held out by [HoldOut] and [Shuffled], by default 0.3.
	Fraction float64
	// Column names the groups of [Grouped] or the times of [TimeOrdered], for a caller that has a table.
	Column string
}

// Rows is what a scheme needs to know of the rows.
type Rows struct {
	Count  int
	Strata []int // each row's class or the like, from 0; nil for none
	Groups []int // each row's group, from 0; only for [Grouped]
	Seed   uint64
	// Times has each row's time, for [TimeOrdered]. If it is nil the rows are in time order.
	Times []float64
	// Copies, if set, has equal numbers for rows that are copies of each other. The schemes
	// that deal rows out treat those as one row, so that none is scored by a fit that saw it.
	Copies []int
}

// Select returns what is known of some of the rows.
func (r Rows) Select(rows []int) Rows {
	return Rows{
		Count: len(rows), Strata: kernel.Pick(r.Strata, rows), Groups: kernel.Pick(r.Groups, rows), Seed: r.Seed,
		Times: kernel.Pick(r.Times, rows), Copies: kernel.Pick(r.Copies, rows),
	}
}

// Deals reports whether the scheme deals rows out, and does not follow their groups or times.
func (s Scheme) Deals() bool { return s.Kind != Grouped && s.Kind != TimeOrdered }

// Split splits the rows.
func (s Scheme) Split(r Rows) ([]Split, error) {
	switch {
	case r.Count < 0 || r.Strata != nil && len(r.Strata) != r.Count || s.Kind == Grouped && len(r.Groups) != r.Count:
		return nil, fmt.Errorf("there are %d rows, with %d strata and %d groups", r.Count, len(r.Strata), len(r.Groups))
	case r.Times != nil && len(r.Times) != r.Count || r.Copies != nil && len(r.Copies) != r.Count:
		return nil, fmt.Errorf("there are %d rows, with %d times and %d numbers for copies", r.Count, len(r.Times), len(r.Copies))
	case r.Copies != nil && s.Deals():
		return s.splitOriginals(r)
	}
	if r.Strata == nil || s.Kind == Plain {
		r.Strata = make([]int, r.Count)
	}
	switch s = s.withDefaults(); s.Kind {
	case Stratified, Plain:
		return KFold(r.Strata, s.Count, r.Seed)
	case HoldOut:
		return shuffle(r.Strata, 1, s.Fraction, r.Seed)
	case Shuffled:
		return shuffle(r.Strata, s.Count, s.Fraction, r.Seed)
	case Exhaustive:
		return leaveOut(r.Count, s.Count)
	case TimeOrdered:
		return byTime(r.times(), s.Count)
	case Grouped:
		return groupKFold(r.Groups, s.Count, r.Seed)
	}
	return nil, fmt.Errorf("there is no scheme %q", s.Kind)
}

// splitOriginals splits the first of each set of copies, and lets the others follow it.
func (s Scheme) splitOriginals(r Rows) ([]Split, error) {
	original, originals := renumber(r.Copies)
	r.Copies = nil
	splits, err := s.Split(r.Select(originals))
	if err = cmp.Or(err, checkSize(len(splits), r.Count)); err != nil {
		return nil, err
	}
	for i, split := range splits {
		held := make([]bool, len(originals))
		for _, place := range split.Test {
			held[place] = true
		}
		splits[i] = splitBy(kernel.Pick(held, original), true)
	}
	return splits, nil
}

func (s Scheme) withDefaults() Scheme {
	count := cmp.Or(map[Kind]int{Exhaustive: 1, TimeOrdered: 5}[s.Kind], 10)
	return Scheme{cmp.Or(s.Kind, Stratified), cmp.Or(s.Count, count), cmp.Or(s.Fraction, 0.3), s.Column}
}

// LeavesOneOut reports whether each row makes a split of its own.
func (s Scheme) LeavesOneOut() bool { return s.Kind == Exhaustive && s.withDefaults().Count == 1 }

// Describe names the scheme in words that can follow "by", given how many splits it made.
func (s Scheme) Describe(splits int) string {
	switch s = s.withDefaults(); {
	case s.Kind == HoldOut, s.Kind == Shuffled && splits == 1:
		return fmt.Sprintf("holding out %.3g%% of the rows", 100*s.Fraction)
	case s.Kind == Shuffled:
		return fmt.Sprintf("holding out %.3g%% of the rows %d times", 100*s.Fraction, splits)
	case s.LeavesOneOut():
		return "leave-one-out cross-validation"
	case s.Kind == Exhaustive:
		return fmt.Sprintf("leave-%d-out cross-validation (%d splits)", s.Count, splits)
	case s.Kind == TimeOrdered && splits == 1:
		return "one split in the order of " + cmp.Or(s.Column, "the rows")
	case s.Kind == TimeOrdered:
		return fmt.Sprintf("%d splits in the order of %s", splits, cmp.Or(s.Column, "the rows"))
	case s.Kind == Grouped && splits == 1:
		return "one split grouped by " + s.Column
	case splits == 1:
		return "one split of the rows"
	case s.Kind == Grouped:
		return fmt.Sprintf("%d-fold cross-validation grouped by %s", splits, s.Column)
	default:
		return fmt.Sprintf("%d-fold cross-validation", splits)
	}
}

// ParseScheme reads a scheme such as "kfold:5" or "group:patient:4". The numbers may be left off.
func ParseScheme(text string) (Scheme, error) {
	kind, rest, more := strings.Cut(text, ":")
	s := Scheme{Kind: Kind(kind)}
	count := func(text string, least int) bool {
		var err error
		s.Count, err = strconv.Atoi(text)
		return err == nil && s.Count >= least
	}
	fraction := func(text string) bool {
		var err error
		s.Fraction, err = strconv.ParseFloat(text, 64)
		return err == nil && s.Fraction > 0 && s.Fraction < 1
	}
	column := func(least int) bool {
		last := strings.LastIndexByte(rest, ':')
		if last < 0 {
			s.Column = rest
			return rest != ""
		}
		s.Column = rest[:last]
		return last > 0 && count(rest[last+1:], least)
	}
	var ok bool
	var form string
	switch s.Kind {
	case Stratified, Plain:
		ok, form = !more || count(rest, 2), kind+":K with K at least 2"
	case HoldOut:
		ok, form = !more || fraction(rest), "holdout:F with F between 0 and 1"
	case Shuffled:
		times, share, both := strings.Cut(rest, ":")
		ok, form = !more || count(times, 1) && (!both || fraction(share)), "shuffle:N:F with N at least 1 and F between 0 and 1"
	case Exhaustive:
		ok, form = !more || count(rest, 1), "leave-out:P with P at least 1"
	case TimeOrdered:
		form = "time:K or time:COL:K with K at least 1"
		if _, err := strconv.ParseFloat(rest, 64); err == nil {
			ok = count(rest, 1)
		} else {
			ok = !more || column(1)
		}
	case Grouped:
		ok, form = column(2), "group:COL:K with K at least 2"
	default:
		form = "one of kfold:K, plain:K, holdout:F, shuffle:N:F, leave-out:P, time:COL:K and group:COL:K"
	}
	if !ok {
		return Scheme{}, fmt.Errorf("%q is not %s", text, form)
	}
	return s, nil
}

// String is what [ParseScheme] reads.
func (s Scheme) String() string {
	switch s = s.withDefaults(); {
	case s.Kind == HoldOut:
		return fmt.Sprintf("%s:%v", s.Kind, s.Fraction)
	case s.Kind == Shuffled:
		return fmt.Sprintf("%s:%d:%v", s.Kind, s.Count, s.Fraction)
	case s.Kind == Grouped, s.Kind == TimeOrdered && s.Column != "":
		return fmt.Sprintf("%s:%s:%d", s.Kind, s.Column, s.Count)
	default:
		return fmt.Sprintf("%s:%d", s.Kind, s.Count)
	}
}

// MarshalText is [Scheme.String].
func (s Scheme) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is [ParseScheme].
func (s *Scheme) UnmarshalText(text []byte) (err error) {
	*s, err = ParseScheme(string(text))
	return err
}
