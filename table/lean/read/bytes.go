package read

import (
	"bufio"
	"bytes"
	"context"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/internal/store"
)

// Bytes is [File] for a file that is already in memory, such as an upload. Messages call it by the name.
// The table does not keep content. To give a matrix its labels, use [table.FromMatrix].
func Bytes(ctx context.Context, name string, content []byte, o Options) (*table.Table, error) {
	if o.Labels != "" {
		return nil, option.Errorf("%s goes with a matrix in a file", option.Labels)
	} else if err := o.check(); err != nil {
		return nil, err
	}
	var contents *store.Contents
	o.Missing = o.missing()
	j := job{Options: o, emit: func(c *store.Contents) error {
		contents, c.Source = c, name
		return nil
	}}
	stored := &progressReader{ctx: ctx, source: bytes.NewReader(content), total: int64(len(content)), progress: o.Progress}
	in := &input{Reader: bufio.NewReaderSize(stored, bufferSize), ctx: ctx, held: content}
	err := explain(name, in.decompress(stored, j.parse))
	return newTable(contents, err)
}
