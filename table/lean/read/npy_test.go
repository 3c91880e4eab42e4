package read

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir/table/internal/codec"
)

// npyFile writes version 1.0 of the format. The order is "C" or "F".
func npyFile(dtype, order, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", dtype, map[string]string{"C": "False", "F": "True"}[order], shape)
	header += strings.Repeat(" ", 63-(10+len(header))%64) + "\n"
	var byteOrder binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		byteOrder = binary.BigEndian
	}
	start := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	return string(must(binary.Append(append(start, header...), byteOrder, values)))
}

func TestNPYTypesAndOrders(t *testing.T) {
	for _, content := range []string{
		npyFile("<f8", "C", "2, 3", []float64{1, -2, 3, 4, 5, 6}),
		npyFile("<f4", "C", "2, 3", []float32{1, -2, 3, 4, 5, 6}),
		npyFile(">f8", "C", "2, 3", []float64{1, -2, 3, 4, 5, 6}),
		npyFile("<f4", "F", "2, 3", []float32{1, 4, -2, 5, 3, 6}),
		npyFile("<f2", "C", "2, 3", []uint16{0x3c00, 0xc000, 0x4200, 0x4400, 0x4500, 0x4600}),
		npyFile("<i8", "C", "2, 1, 3", []int64{1, -2, 3, 4, 5, 6}),
		npyFile(">i2", "C", "2, 3", []int16{1, -2, 3, 4, 5, 6}),
		npyFile("|i1", "C", "2, 3", []int8{1, -2, 3, 4, 5, 6}),
	} {
		reads(t, content, Options{}, "; 1:1 2:-2 3:3 ; 1:4 2:5 3:6")
		reads(t, gzipped(content), Options{}, "; 1:1 2:-2 3:3 ; 1:4 2:5 3:6")
	}
	reads(t, npyFile("|b1", "C", "2,", []bool{true, false}), Options{}, "; 1:1 ; 1:0")
	if codec.FromFloat16(1) != 0x1p-24 || !math.IsInf(codec.FromFloat16(0xfc00), -1) || !math.IsNaN(codec.FromFloat16(0x7e00)) {
		t.Error("float16 is wrong at its extremes")
	}
}

func TestLabels(t *testing.T) {
	x := npyFile("|u1", "C", "2, 1", []uint8{7, 200})
	for labels, want := range map[string]string{
		npyFile("<i8", "C", "2,", []int64{0, 1}):             "[0 1]",
		npyFile("<f8", "C", "2, 1", []float64{0.5, 1}):       "[0.5 1]",
		npyFile("<U2", "C", "2,", []int32{'n', 'ø', 'y', 0}): "[nø|y]",
		npyFile("|S2", "C", "2,", []uint8{'n', 'o', 'y', 0}): "[no|y]",
		"cat\ndog\n": "[cat|dog]", "y\n1\n2\n": "[1 2]",
	} {
		reads(t, x, Options{Labels: saved(t, labels)}, "label"+want+" ; 1:7 ; 1:200")
	}
	for labels, naming := range map[string]string{"1\n2\n3\n": "3 labels", "a\nb\na\n": "3 labels", "1,2\n3,4\n": "2 columns"} {
		refuses(t, x, Options{Labels: saved(t, labels)}, naming)
	}
	refuses(t, "1 1:1\n", Options{Labels: saved(t, "1\n")}, "read.Options.Labels")

	path := saved(t, "1\noops\n")
	_, err := must(open(t, x, Options{Labels: path})).Columns()[0].Floats()
	if err == nil || !strings.HasPrefix(err.Error(), path+" line 2") {
		t.Errorf("%v does not name the file of labels", err)
	}
}

func TestBrokenNPY(t *testing.T) {
	one := []float64{1}
	for content, naming := range map[string]string{
		npyFile("<f8", "C", "2147483647, 1024", one):             "claims",
		npyFile("<f8", "C", "2147483647, 2147483647, 1024", one): "impossible",
		npyFile("<f8", "C", "-1, 1", one):                        "impossible",
		npyFile("<f4", "C", "1, 1", one):                         "more than",
		npyFile("<f8", "C", "0, 3", one):                         "empty",
		npyFile("<f8", "C", "", one):                             "0 dimensions",
		npyFile("<c8", "C", "1,", one):                           "<c8",
		npyFile("|O", "C", "1,", one):                            "|O",
		npyFile("<U2", "C", "1,", one):                           "text",
		npyMagic + "\x02\x00\xff\xff\xff\xff":                    "damaged",
		npyMagic + "\x01\x00\x04\x00abcd":                        "damaged",
	} {
		refuses(t, content, Options{}, naming)
		refuses(t, gzipped(content), Options{}, naming)
	}
}
