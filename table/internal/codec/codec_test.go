package codec_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/nadir/nadir/table/lean/read"
)

// This test is here because those of the reader link every format.
func TestAFormatThatIsNotLinkedNamesItsImport(t *testing.T) {
	stored := func(name string) []byte {
		content, err := os.ReadFile("../../lean/read/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	for name, content := range map[string][]byte{
		"parquet": stored("pandas.parquet"), "feather": stored("pandas.feather"), "excel": stored("xlsxwriter.xlsx"),
		"compressed": []byte("\x1f\x8b\x08"), "charset": []byte("caf\xe9\n1\n"),
	} {
		_, err := read.Bytes(t.Context(), "upload", content, read.Options{Encoding: "windows-1252"})
		want := `import _ "github.com/nadir/nadir/table/format/` + name + `"`
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestAProgramCompilesInOnlyTheFormatsThatItImports(t *testing.T) {
	// Naming what is allowed also catches a library that nobody has thought of yet.
	const small = `github.com/nadir/nadir/|gonum.org/|golang.org/x/sys/|edsrzf/mmap-go|google/renameio|natefinch/atomic|` +
		`tidwall/|sbinet/npyio|nlpodyssey/gopickle|` +
		`golang.org/x/text/(transform|runes|width|unicode/|internal/utf8|encoding($|/internal|/unicode))`
	for path, allowed := range map[string]string{
		"lean/read":         small,
		"format/charset":    small + `|golang.org/x/text/`,
		"format/compressed": small + `|klauspost/compress|ulikunitz/xz`,
	} {
		listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f",
			"{{if not .Standard}}{{.ImportPath}}{{end}}", "../../"+path).Output()
		if err != nil {
			t.Fatal(err)
		}
		for dependency := range strings.FieldsSeq(string(listed)) {
			if !regexp.MustCompile(allowed).MatchString(dependency) {
				t.Errorf("%s compiles in %s", path, dependency)
			}
		}
	}
}
