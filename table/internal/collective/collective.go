// Package collective lets ranks tell each other what they found, or that they failed.
package collective

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"

	"github.com/nadir/nadir/option"
)

// What a message begins with.
const (
	succeeded = "+"
	failed    = "-"
	canceled  = "!"
)

// Exchange returns every rank's value, in their order. If any has failed, or its
// context has ended, all get the error of the first such, so that none goes on alone.
func Exchange[T any](ctx context.Context, gather func(context.Context, []byte) ([][]byte, error), mine T, failure error) ([]T, error) {
	sent := bytes.NewBufferString(succeeded)
	if failure = cmp.Or(failure, ctx.Err()); failure == nil {
		failure = gob.NewEncoder(sent).Encode(mine)
	}
	if errors.Is(failure, context.Canceled) {
		sent = bytes.NewBufferString(canceled)
	} else if failure != nil {
		sent = bytes.NewBuffer(append([]byte(failed), option.Marshal(failure)...))
	}
	received, err := gather(ctx, sent.Bytes())
	if err != nil {
		return nil, err
	}
	all := make([]T, len(received))
	for rank, message := range received {
		switch text, hasFailed := bytes.CutPrefix(message, []byte(failed)); {
		case string(message) == canceled:
			return nil, context.Canceled
		case hasFailed:
			theirs := option.Unmarshal(text)
			if failure != nil && failure.Error() == theirs.Error() {
				return nil, failure
			}
			return nil, theirs
		}
		if err := gob.NewDecoder(bytes.NewReader(bytes.TrimPrefix(message, []byte(succeeded)))).Decode(&all[rank]); err != nil {
			return nil, err
		}
	}
	return all, nil
}
