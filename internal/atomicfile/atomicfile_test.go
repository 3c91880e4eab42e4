//go:build unix

package atomicfile_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/nadir/nadir/internal/atomicfile"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		failure error
		want    string
	}{{errors.New("broken"), "old"}, {nil, "new"}} {
		err := atomicfile.Write(link, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, step.failure)
		})
		contents, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		files, _ := os.ReadDir(folder)
		if !errors.Is(err, step.failure) || string(contents) != step.want || info.Mode().Perm() != 0o600 || len(files) != 2 {
			t.Errorf("got %v and %q with mode %v, among %v", err, contents, info.Mode(), files)
		}
	}
}

func put(path, text string) error {
	if err := atomicfile.Check(path); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func TestADescriptorKeepsWhatItHas(t *testing.T) {
	for _, mode := range []int{os.O_APPEND, os.O_TRUNC} { // a shell's >> and >
		t.Chdir(t.TempDir())
		file, err := os.OpenFile("log", os.O_WRONLY|os.O_CREATE|mode, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		number := fmt.Sprint(file.Fd())
		err = errors.Join(os.Symlink("/dev/fd/"+number, "link"), os.Symlink("link", "chain"), os.Symlink("/dev/fd", "all"))
		names, want := []string{"/dev/fd/" + number, "link", "chain", "all/" + number}, ""
		if runtime.GOOS == "linux" {
			names = append(names, "/proc/self/fd/"+number, "/proc/thread-self/fd/"+number)
		}
		for _, name := range names {
			_, failure := file.WriteString("then ")
			err, want = errors.Join(err, failure, put(name, name+"\n")), want+"then "+name+"\n"
		}
		if got, _ := os.ReadFile("log"); errors.Join(err, file.Close()) != nil || string(got) != want {
			t.Errorf("got %v and %q, want %q", err, got, want)
		}
	}
}

func TestLinksAndPipesStayWhatTheyAre(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Symlink("future", "link"), syscall.Mkfifo("pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	piped := make(chan []byte)
	go func() {
		text, _ := os.ReadFile("pipe")
		piped <- text
	}()
	if err := errors.Join(put("link", "linked"), put("pipe", "piped")); err != nil {
		t.Fatal(err)
	}
	if linked, _ := os.ReadFile("future"); string(linked) != "linked" || string(<-piped) != "piped" || !atomicfile.IsStream("pipe") {
		t.Errorf("the link's file holds %q, or the pipe was replaced", linked)
	}
}

func TestWhatIsOnlyForReadingIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("protected", []byte("old"), 0o400), os.WriteFile("input", []byte("old"), 0o600)); err != nil {
		t.Fatal(err)
	}
	input, err := os.Open("input")
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close() //nolint:errcheck // it was only read
	for _, name := range []string{"protected", fmt.Sprint("/dev/fd/", input.Fd())} {
		if err := atomicfile.Check(name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
