package read

import (
	_ "github.com/nadir/nadir/table/format/charset"
	_ "github.com/nadir/nadir/table/format/compressed"
	_ "github.com/nadir/nadir/table/format/excel"
	_ "github.com/nadir/nadir/table/format/feather"
	_ "github.com/nadir/nadir/table/format/parquet"
)
