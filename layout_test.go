package nadir_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nadir/nadir"

// A goPackage is what go list says of one.
type goPackage struct {
	ImportPath, Name, Doc, Dir string
	Imports, Deps              []string
}

func listPackages(t *testing.T) (packages []goPackage) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Name,Doc,Dir,Imports,Deps", "./...")
	list.Stderr = t.Output()
	listed, err := list.Output()
	for decoder := json.NewDecoder(bytes.NewReader(listed)); err == nil && decoder.More(); {
		packages = append(packages, goPackage{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// rowName is the name under which the architecture lists a package of this module.
// One that is internal to another counts as part of it.
func rowName(path string) string {
	if path == module {
		return "nadir"
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/internal/")
	return name
}

func TestImportsPointDownTheArchitecture(t *testing.T) {
	page, err := os.ReadFile("docs/internals/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, match := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllSubmatch(page, -1) {
		rows = append(rows, string(match[1]))
	}
	packages := listPackages(t)
	for _, p := range packages {
		row := slices.Index(rows, rowName(p.ImportPath))
		if row < 0 {
			t.Errorf("docs/internals/architecture.md lacks %s", p.ImportPath)
		}
		for _, imported := range p.Imports {
			if strings.HasPrefix(imported, module) && slices.Contains(rows[:max(row, 0)], rowName(imported)) {
				t.Errorf("%s imports %s, which is above it", p.ImportPath, imported)
			}
		}
	}
	for _, row := range rows {
		if !slices.ContainsFunc(packages, func(p goPackage) bool { return rowName(p.ImportPath) == row }) {
			t.Errorf("docs/internals/architecture.md lists %s, which does not exist", row)
		}
	}
}

// Naming what is allowed also catches a library that nobody has thought of yet.
func TestTheLibraryCompilesInNoFormatPlotOrTerminal(t *testing.T) {
	allowed := regexp.MustCompile(`^(gonum\.org/v1/gonum/|golang\.org/x/(sys|text)/|github\.com/(google/renameio|natefinch/atomic|edsrzf/mmap-go))`)
	standardFormats := regexp.MustCompile(`^(archive|compress|html|net|encoding/(csv|xml))\b|^image/(png|jpeg|gif)`)
	for _, p := range listPackages(t) {
		if !slices.Contains([]string{"nadir", "optimize", "linear", "neural"}, rowName(p.ImportPath)) {
			continue
		}
		for _, dependency := range p.Deps {
			host, _, _ := strings.Cut(dependency, "/")
			foreign := strings.Contains(host, ".") && !strings.HasPrefix(dependency, module)
			if foreign && !allowed.MatchString(dependency) || standardFormats.MatchString(dependency) {
				t.Errorf("%s compiles in %s", p.ImportPath, dependency)
			}
		}
	}
}

func TestEveryPackageHasACommentAndEveryPublicOneARunnableExample(t *testing.T) {
	runnable := regexp.MustCompile(`(?m)^func Example\w*\(\) \{\n(\t.*\n|\n)*?\t// Output:`)
	for _, p := range listPackages(t) {
		if p.Doc == "" {
			t.Errorf("%s has no comment", p.ImportPath)
		}
		if p.Name == "main" || strings.Contains(p.ImportPath, "/internal/") {
			continue
		}
		tests, _ := filepath.Glob(filepath.Join(p.Dir, "*_test.go"))
		if !slices.ContainsFunc(tests, func(name string) bool { text, _ := os.ReadFile(name); return runnable.Match(text) }) {
			t.Errorf("%s has no example with an output", p.ImportPath)
		}
	}
}
