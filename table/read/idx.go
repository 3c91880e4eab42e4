package read

import (
	"encoding/binary"
	"errors"

	"codeberg.org/sbinet/npyio/npy"
)

// idxTypes gives NumPy's name for each type of IDX, the format of MNIST.
var idxTypes = map[byte]string{0x08: ">u1", 0x09: ">i1", 0x0b: ">i2", 0x0c: ">i4", 0x0d: ">f4", 0x0e: ">f8"}

func startsIDX(in *input) bool {
	magic, err := in.Peek(4)
	return err == nil && magic[0] == 0 && magic[1] == 0 && idxTypes[magic[2]] != "" && magic[3] > 0
}

// readIDXHeader returns the header as a .npy file would have it, and its length.
func readIDXHeader(in *input) (header npy.Header, length int64, err error) {
	var magic [4]byte
	err = binary.Read(in, binary.BigEndian, &magic)
	shape := make([]uint32, magic[3])
	if err != nil || binary.Read(in, binary.BigEndian, shape) != nil {
		return header, 0, errors.New("the IDX header is truncated")
	}
	header.Descr.Type = idxTypes[magic[2]]
	for _, n := range shape {
		header.Descr.Shape = append(header.Descr.Shape, int(n))
	}
	return header, int64(4 + 4*len(shape)), nil
}
