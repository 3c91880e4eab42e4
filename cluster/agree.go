package cluster

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
)

// A remoteError is what another rank said of its failure.
type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

// The first byte of the message that a rank with an error sends. The lesser takes precedence.
const (
	failed  = 'f'
	relayed = 'r' // it knows only of another's failure
)

// First returns the first of the ranks' texts that is not empty.
func (g *Group) First(text string) string {
	return cmp.Or(lists.Map(g.Gather([]byte(text)), func(theirs []byte) string { return string(theirs) })...)
}

// Agree makes one rank's failure everyone's. It returns nil if err is nil on all
// the ranks, and otherwise an error with the text of the lowest rank's that
// failed. A rank that has such an error keeps it, so it can add what only it
// knows, such as a line number, and agree again.
func (g *Group) Agree(err error) error {
	if g == nil {
		return err
	}
	err = cmp.Or(g.garbled, err)
	var mine []byte
	if _, remote := errors.AsType[remoteError](err); remote {
		mine = append([]byte{relayed}, option.Marshal(err)...)
	} else if err != nil {
		mine = append([]byte{failed}, option.Marshal(err)...)
	}
	failures := lists.Filter(g.Gather(mine), func(theirs []byte) bool { return len(theirs) > 0 })
	if len(failures) == 0 {
		return nil
	}
	theirs := slices.MinFunc(failures, func(a, b []byte) int { return cmp.Compare(a[0], b[0]) })
	first := option.Unmarshal(theirs[1:])
	if err != nil && mine[0] == theirs[0] && err.Error() == first.Error() {
		return err
	}
	return remoteError{first}
}
