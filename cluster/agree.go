package cluster

import (
	"cmp"
	"errors"

	"github.com/nadir/nadir/option"
)

// A remoteError is what another rank said of its failure.
type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

// The first byte of the message that a rank with an error sends.
const (
	failed  = 'f'
	relayed = 'r' // it knows only of another's failure
)

// First returns the first of the ranks' texts that is not empty.
func (g *Group) First(text string) string {
	for _, theirs := range g.Gather([]byte(text)) {
		if len(theirs) > 0 {
			return string(theirs)
		}
	}
	return ""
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
	all := g.Gather(mine)
	for _, kind := range []byte{failed, relayed} {
		for _, theirs := range all {
			if len(theirs) == 0 || theirs[0] != kind {
				continue
			}
			first := option.Unmarshal(theirs[1:])
			if err != nil && mine[0] == kind && err.Error() == first.Error() {
				return err
			}
			return remoteError{first}
		}
	}
	return nil
}
