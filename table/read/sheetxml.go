package read

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/table/internal/store"
)

// sheetXML returns a sheet as it is stored, for what excelize does not stream.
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
		targets[link.ID] = link.Target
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

var (
	noResult  = store.Pattern(`</f>(<v ?/>|<v></v>)?</c>`)
	cellPlace = store.Pattern(` r="(\w+)"`)
)

// uncomputed speaks of the formulas that a program wrote and no spreadsheet has run.
func uncomputed(sheet []byte) []string {
	first, n, from := "a cell", 0, 0
	for _, match := range noResult().FindAllSubmatchIndex(sheet, -1) {
		cell := sheet[from:match[0]]
		cell, from = cell[max(bytes.LastIndex(cell, []byte("<c ")), 0):], match[1]
		if match[2] >= 0 && bytes.Contains(cell, []byte(`t="str"`)) {
			continue // the result is ""
		}
		if n++; n > 1 {
			continue
		}
		if place := cellPlace().FindSubmatch(cell); place != nil {
			first = string(place[1])
		}
	}
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s has a formula with no result and counts as missing (%d in all); open the workbook in a spreadsheet and save it", first, n)}
}
