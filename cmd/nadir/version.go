package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker for an archive.
var release string

// version is the release, or else what the go command recorded: the module's
// version after go install, and the tag or commit of a checkout.
func version() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return fmt.Sprintf("%s, built by %s for %s/%s", cmp.Or(release, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
