package export

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/nadir/nadir/internal/lists"
)

// A message is an encoded protocol buffer. The functions below build those of
// onnx.proto, with the name of each field beside its number.
type message []byte

func (m message) number(field protowire.Number, values ...int) message {
	for _, value := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
	}
	return m
}

func (m message) bytes(field protowire.Number, values ...message) message {
	for _, value := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
	}
	return m
}

func (m message) text(field protowire.Number, values ...string) message {
	return m.bytes(field, lists.Map(values, func(value string) message { return message(value) })...)
}

// The types of a tensor's elements.
const float32Type, float64Type, int64Type, stringType = "float32", "float64", "int64", "string"

// dataTypes has each one's TensorProto.DataType.
var dataTypes = map[string]int{float32Type: 1, int64Type: 7, stringType: 8, float64Type: 11}

// tensorProto has no name or values yet.
func tensorProto(element string, shape ...int) message {
	return message{}.number(1, shape...).number(2, dataTypes[element]) // dims, data_type
}

func numbersProto[N int | float64](element string, values []N, shape ...int) message {
	raw := make(message, 0, 8*len(values))
	for _, value := range values {
		switch element {
		case float32Type:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(value)))
		case float64Type:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(float64(value)))
		default:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(value)))
		}
	}
	return tensorProto(element, shape...).bytes(9, raw) // raw_data
}

func attributeProto(name string, kind int) message {
	return message{}.text(1, name).number(20, kind) // name, type
}

func intAttribute(name string, value int) message {
	return attributeProto(name, 2).number(3, value) // INT, i
}

func nodeProto(domain, operator string, inputs []string, output string, attributes []message) message {
	return message{}.
		text(1, inputs...).      // input
		text(2, output).         // output
		text(3, output+"_node"). // name
		text(4, operator).       // op_type
		bytes(5, attributes...). // attribute
		text(7, domain)          // domain
}

func valueInfoProto(t Tensor) message {
	shape := message{}.bytes(1, message{}.text(2, "rows")) // dim, dim_param
	if t.Columns > 0 {
		shape = shape.bytes(1, message{}.number(1, t.Columns)) // dim, dim_value
	}
	tensor := message{}.number(1, dataTypes[t.Type]).bytes(2, shape) // elem_type, shape
	return message{}.
		text(1, t.Name).                      // name
		bytes(2, message{}.bytes(1, tensor)). // type, tensor_type
		text(3, t.Meaning)                    // doc_string
}

// The versions are those of ONNX 1.8, which is old enough for any current runtime.
const (
	irVersion = 7
	opset     = 13
	mlOpset   = 2
	mlDomain  = "ai.onnx.ml"
)

func modelProto(g *graph, doc string, metadata []message) message {
	body := message{}.
		bytes(1, g.nodes...).                                        // node
		text(2, "nadir").                                            // name
		bytes(5, g.constants...).                                    // initializer
		bytes(11, lists.Map(g.signature.Inputs, valueInfoProto)...). // input
		bytes(12, lists.Map(g.signature.Outputs, valueInfoProto)...) // output
	m := message{}.
		number(1, irVersion).                            // ir_version
		text(2, "nadir").                                // producer_name
		text(6, doc).                                    // doc_string
		bytes(7, body).                                  // graph
		bytes(8, message{}.text(1, "").number(2, opset)) // opset_import: domain, version
	if g.usesML {
		m = m.bytes(8, message{}.text(1, mlDomain).number(2, mlOpset))
	}
	return m.bytes(14, metadata...) // metadata_props
}
