package atomicfile

import (
	"bytes"

	"github.com/natefinch/atomic"
)

func replace(path string, contents []byte) error {
	return atomic.WriteFile(path, bytes.NewReader(contents))
}
