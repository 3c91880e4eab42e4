// Package charset lets the reader take text in a named encoding, such as windows-1252 or shift_jis. Import it for that effect alone.
package charset

import (
	"golang.org/x/text/encoding/htmlindex"

	"github.com/nadir/nadir/table/internal/codec"
)

func init() { codec.Charset = htmlindex.Get }
