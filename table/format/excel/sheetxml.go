package excel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/codec"
)

// A cellType is what a sheet stores about a cell beside its value.
type cellType struct {
	column             int32 // from 0
	style              int32
	text, boolean      bool
	formula, hasResult bool
}

// A sheetStructure holds what excelize's row iterator does not report.
type sheetStructure struct {
	types  map[int][]cellType // by line
	merges map[int][]merge    // by first line
	open   map[int]merge      // by column: those that reach down into the present row
}

// sheetXML returns a sheet as it is stored.
func sheetXML(book *excelize.File, name string) []byte {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	_ = xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links) // excelize has found the sheet through them
	targets := map[string]string{}
	for _, link := range links.Relationship {
		targets[link.ID] = strings.ReplaceAll(link.Target, `\`, "/")
	}
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		if strings.EqualFold(sheet.Name, name) {
			if rooted, ok := strings.CutPrefix(targets[sheet.ID], "/"); ok {
				return part(rooted)
			}
			return part(path.Join("xl", targets[sheet.ID]))
		}
	}
	return nil
}

// structureOf follows ECMA-376, 18.3.1, by which a row or a cell with no reference comes next.
func structureOf(ctx context.Context, book *excelize.File, name string) (sheetStructure, error) {
	s := sheetStructure{map[int][]cellType{}, map[int][]merge{}, map[int]merge{}}
	decoder := xml.NewDecoder(bytes.NewReader(sheetXML(book, name)))
	decoder.CharsetReader = book.CharsetReader
	line, cell := 0, &cellType{}
	for ctx.Err() == nil {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && line > 0 {
			break
		} else if err != nil {
			return s, err
		}
		element, _ := token.(xml.StartElement)
		switch element.Name.Local {
		case "row":
			stated, _ := strconv.Atoi(attribute(element, "r"))
			line, cell = cmp.Or(stated, line+1), &cellType{column: -1}
		case "c":
			s.types[line] = append(s.types[line], typeOf(element, cell.column+1))
			cell = &s.types[line][len(s.types[line])-1]
		case "f":
			cell.formula = true
		case "v":
			cell.hasResult = true
		case "mergeCell":
			s.addMerge(attribute(element, "ref"))
		}
		if end, _ := token.(xml.EndElement); end.Name.Local == "c" {
			cell = &cellType{column: cell.column} // validations have formulas too
		}
	}
	return s, ctx.Err()
}

func typeOf(c xml.StartElement, next int32) cellType {
	if column, _, err := excelize.CellNameToCoordinates(attribute(c, "r")); err == nil {
		next = int32(column - 1)
	}
	style, _ := strconv.ParseInt(attribute(c, "s"), 10, 32)
	t := attribute(c, "t")
	return cellType{column: next, style: int32(style), text: t == "s" || t == "str" || t == "inlineStr", boolean: t == "b"}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// A merge is a cell that spans several rows. A sheet stores its value in the first alone.
type merge struct {
	column, lastLine int
	value            string
	stored           bool // as a number
}

// addMerge takes a range such as A2:B4. Excelize would decode every cell to list them, and then compare each pair.
func (s sheetStructure) addMerge(cells string) {
	from, to, _ := strings.Cut(cells, ":")
	column, first, errFirst := excelize.CellNameToCoordinates(from)
	_, last, errLast := excelize.CellNameToCoordinates(to)
	if errFirst == nil && errLast == nil && last > first {
		s.merges[first] = append(s.merges[first], merge{column: column - 1, lastLine: last})
	}
}

// fillMerged takes the rows in order. An empty one stays empty.
func (s sheetStructure) fillMerged(r *codec.SheetRow) {
	if codec.Filled(r.Cells) == 0 {
		return
	}
	for k, above := range s.open {
		if r.Line > above.lastLine {
			delete(s.open, k)
			continue
		}
		for len(r.Cells) <= k {
			r.Cells, r.Stored = append(r.Cells, ""), append(r.Stored, false)
		}
		r.Cells[k], r.Stored[k] = above.value, above.stored
	}
	for _, starting := range s.merges[r.Line] {
		if k := starting.column; k < len(r.Cells) {
			starting.value, starting.stored = r.Cells[k], r.Stored[k]
			s.open[k] = starting
		}
	}
}
