// Package checkpoint saves a fit's progress now and then, and resumes it.
// docs/reference/checkpoints.md describes the file.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/internal/conformal"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

const (
	format  = "nadir-checkpoint "
	version = 1
)

// A State is what a checkpoint holds. Gob stores the names of its fields, so they must not change.
type State struct {
	Identity identity

	Curve    validate.Curve    // the penalties scored so far
	Searched bool              // and there are no more to score
	Folds    map[int][]float64 // where each fold has got to

	Scores, NoSkill validate.Estimates // of the penalty that was chosen
	FairSplits      bool               // copies, counts, times and lone classes were split as they are now

	Findings *Findings // from the held-out rows of that penalty

	TermsScore uint64 // the bits of the held-out score of the terms that were chosen

	Fit *optimize.State // of the fit that follows
}

// Findings are what held-out predictions teach a model.
type Findings struct {
	Intervals *conformal.Model
	Threshold float64
	// Scores and NoSkill are those that depend on the threshold.
	Scores, NoSkill validate.Scores
}

func (s *State) encode() ([]byte, error) {
	text := bytes.NewBuffer(fmt.Appendf(nil, "%s%d\n", format, version))
	if err := gob.NewEncoder(text).Encode(s); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text.Bytes())
	return append(text.Bytes(), sum[:]...), nil
}

func (s *State) decode(text []byte) error {
	rest, saved := bytes.NewReader(text), 0
	if _, err := fmt.Fscanf(rest, format+"%d\n", &saved); err == nil && saved != version {
		return fmt.Errorf("the checkpoint has version %d, and this Nadir reads version %d; "+
			"finish with the Nadir that made it, or delete it", saved, version)
	}
	end := max(len(text)-sha256.Size, 0)
	sum := sha256.Sum256(text[:end])
	if !bytes.Equal(sum[:], text[end:]) || gob.NewDecoder(rest).Decode(s) != nil ||
		s.Searched && (s.Curve.Best < 0 || s.Curve.Best >= len(s.Curve.Points)) {
		return errors.New("the checkpoint is damaged; delete it to start again")
	}
	return nil
}

// A Store holds one checkpoint.
type Store interface {
	Load() ([]byte, error)
	Save(checkpoint []byte) error
}

// A File is the path of a checkpoint. It never replaces or removes a file that holds something else.
type File string

// Load implements [Store].
func (c File) Load() ([]byte, error) {
	if exists, err := c.exists(); !exists {
		return nil, err
	}
	return os.ReadFile(string(c))
}

// Save implements [Store].
func (c File) Save(checkpoint []byte) error {
	if err := c.Check(); err != nil {
		return err
	}
	return atomicfile.Write(string(c), func(w io.Writer) error {
		_, err := w.Write(checkpoint)
		return err
	})
}

// Remove deletes the checkpoint, if there is one.
func (c File) Remove() error {
	if exists, err := c.exists(); !exists {
		return err
	}
	return os.Remove(string(c))
}

// Check returns an error if the file holds something else.
func (c File) Check() error {
	_, err := c.exists()
	return err
}

// exists reports whether there is a checkpoint or an empty file. Anything else is an error.
func (c File) exists() (bool, error) {
	other := fmt.Errorf("%s is not a Nadir checkpoint, and saving one would destroy it; choose another name", c)
	switch _, err := os.Stat(string(c)); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case atomicfile.IsStream(string(c)):
		return false, other
	}
	file, err := os.Open(string(c))
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	start, err := io.ReadAll(io.LimitReader(file, int64(len(format))))
	if err == nil && len(start) > 0 && string(start) != format {
		err = other
	}
	return err == nil, err
}
