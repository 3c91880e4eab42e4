package nadir

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// Checkpointing lets a long fit go on after its process was killed.
type Checkpointing struct {
	// Checkpoint, if set, is where [Fit] keeps its progress, and where it looks for
	// some to resume. It refuses that of other data or other options. It leaves the
	// last checkpoint, for the caller to remove once the model is safe.
	Checkpoint CheckpointStore
	// CheckpointEvery is the time between saves. By default it is ten
	// seconds, or more if saving would take over a fiftieth of the time.
	CheckpointEvery time.Duration
	// Notify, if set, is told when a fit resumes, and when a save fails, which does not end the fit.
	Notify func(note string)
}

// A CheckpointStore holds one checkpoint. [CheckpointFile] is the usual one.
type CheckpointStore interface {
	// Load returns what was last saved, or nothing. A fit calls it once, before it starts.
	Load() ([]byte, error)
	// Save replaces it whole, or not at all. A fit calls it by the clock, one call at a time.
	Save(checkpoint []byte) error
}

// ErrOtherFit is wrapped by the error for a checkpoint of other data or other options.
var ErrOtherFit = errors.New("the checkpoint is of another fit")

// A CheckpointFile is the path of a checkpoint. It never replaces or removes a file that holds something else.
type CheckpointFile string

// Load implements [CheckpointStore].
func (c CheckpointFile) Load() ([]byte, error) {
	if exists, err := c.exists(); !exists {
		return nil, err
	}
	return os.ReadFile(string(c))
}

// Save implements [CheckpointStore].
func (c CheckpointFile) Save(checkpoint []byte) error {
	if err := c.Check(); err != nil {
		return err
	}
	return atomicfile.Write(string(c), func(w io.Writer) error {
		_, err := w.Write(checkpoint)
		return err
	})
}

// Remove deletes the checkpoint, if there is one.
func (c CheckpointFile) Remove() error {
	if exists, err := c.exists(); !exists {
		return err
	}
	return os.Remove(string(c))
}

// Check returns an error if the file holds something else.
func (c CheckpointFile) Check() error {
	_, err := c.exists()
	return err
}

// exists reports whether there is a checkpoint or an empty file. Anything else is an error.
func (c CheckpointFile) exists() (bool, error) {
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
	start, err := io.ReadAll(io.LimitReader(file, int64(len(checkpointFormat))))
	if err == nil && len(start) > 0 && string(start) != checkpointFormat {
		err = other
	}
	return err == nil, err
}

const (
	checkpointFormat  = "nadir-checkpoint "
	checkpointVersion = 1
)

// A checkpoint is a fit's progress, which docs/reference/checkpoints.md describes.
type checkpoint struct {
	Identity identity

	Curve    validate.Curve    // the penalties scored so far
	Searched bool              // and there are no more to score
	Folds    map[int][]float64 // where each fold has got to

	Scores, NoSkill validate.Estimates // of the penalty that was chosen
	FairSplits      bool               // copies, counts, times and lone classes were split as they are now

	Fit *optimize.State // of the fit that follows
}

func (c *checkpoint) encode() ([]byte, error) {
	text := bytes.NewBuffer(fmt.Appendf(nil, "%s%d\n", checkpointFormat, checkpointVersion))
	if err := gob.NewEncoder(text).Encode(c); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text.Bytes())
	return append(text.Bytes(), sum[:]...), nil
}

func (c *checkpoint) decode(text []byte) error {
	rest, version := bytes.NewReader(text), 0
	if _, err := fmt.Fscanf(rest, checkpointFormat+"%d\n", &version); err == nil && version != checkpointVersion {
		return fmt.Errorf("the checkpoint has version %d, and this Nadir reads version %d; finish with the Nadir that made it, or delete it", version, checkpointVersion)
	}
	end := max(len(text)-sha256.Size, 0)
	if sum := sha256.Sum256(text[:end]); !bytes.Equal(sum[:], text[end:]) || gob.NewDecoder(rest).Decode(c) != nil ||
		c.Searched && (c.Curve.Best < 0 || c.Curve.Best >= len(c.Curve.Points)) {
		return errors.New("the checkpoint is damaged; delete it to start again")
	}
	return nil
}
