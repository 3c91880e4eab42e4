module github.com/nadir/nadir

go 1.26.0
