package read

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const zipMagic = "PK\x03\x04"

// An archive is a zip file: a workbook, an .npz file, or one data file zipped.
type archive struct {
	ctx     context.Context
	members map[string]*zip.File
	names   []string
	stored  int64 // bytes
}

func (j job) readArchive(ctx context.Context, content *io.SectionReader) error {
	z, err := zip.NewReader(content, content.Size())
	if err != nil {
		return fmt.Errorf("the workbook or zip archive is truncated or damaged: %w", err)
	}
	a, size := archive{ctx: ctx, members: map[string]*zip.File{}, stored: content.Size()}, 0.0
	for _, f := range z.File {
		size += float64(f.UncompressedSize64) // package zip fails if a member is larger than it claims
		if !f.FileInfo().IsDir() && !strings.HasPrefix(path.Base(f.Name), ".") {
			a.members[f.Name], a.names = f, append(a.names, f.Name)
		}
	}
	isWorkbook := func(name string) bool {
		return strings.HasPrefix(name, "xl") && strings.HasSuffix(name, "workbook.xml")
	}
	switch err := sparseExpansion.check(size, content.Size()); {
	case err != nil:
		return err
	case slices.ContainsFunc(a.names, isWorkbook):
		if err := usualExpansion.check(size, a.stored); err != nil {
			return err
		}
		return j.byRows(func(j job) error { return j.readWorkbook(ctx, content) })
	case a.members["content.xml"] != nil && a.members["mimetype"] != nil:
		return errUnsupported("an OpenDocument (.ods) file", "save it as .xlsx or CSV")
	case a.members["xl/workbook.bin"] != nil:
		return errUnsupported("a binary (.xlsb) workbook", "save it as .xlsx")
	case j.Sheet != "":
		return errNoSheets
	case a.members["format.npy"] != nil && a.members["shape.npy"] != nil:
		return j.byRows(func(j job) error { return j.emitMatrix(j.readSparse(a)) })
	case len(a.names) == 1:
		return a.open(a.names[0], j.parse)
	default:
		return fmt.Errorf("the archive is no .xlsx workbook or sparse matrix, and holds %d files, such as %.80q; unpack the one to read",
			len(a.names), a.names[:min(len(a.names), 4)])
	}
}

func (a archive) open(name string, parse func(*input) error) error {
	member := a.members[name]
	if member == nil {
		return fmt.Errorf("the archive has no %s", name)
	}
	r, err := member.Open()
	if err != nil {
		return damaged(err)
	}
	defer r.Close() //nolint:errcheck // it was only read
	in := expanding(a.ctx, r, func() int64 { return a.stored })
	in.zipped = true
	return parse(in)
}
