package codec

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
)

// Draft is a frame to be encoded.
type Draft struct {
	Code     int32             `json:"code"`
	Ext      map[string]string `json:"extFields,omitempty"`
	Flag     int32             `json:"flag"`
	Language string            `json:"language"` // JAVA if empty
	Opaque   int32             `json:"opaque"`
	Remark   string            `json:"remark,omitempty"`
	Version  int32             `json:"version"`
	Encoding Encoding          `json:"-"`
	Body     []byte            `json:"-"`
}

// Encode returns the frame. As in RocketMQ, a binary header keeps only the low
// 16 bits of the code and of the version.
func (d Draft) Encode() []byte {
	if d.Language == "" {
		d.Language = languageName(0)
	}
	var header []byte
	if d.Encoding == Binary {
		header = d.binaryHeader()
	} else {
		header, _ = json.Marshal(d) // strings and integers cannot fail
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(4+len(header)+len(d.Body)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(d.Encoding)<<24|uint32(len(header)))
	return append(append(frame, header...), d.Body...)
}

func (d Draft) binaryHeader() []byte {
	var ext []byte
	for _, key := range slices.Sorted(maps.Keys(d.Ext)) {
		ext = append(binary.BigEndian.AppendUint16(ext, uint16(len(key))), key...)
		ext = appendBlock(ext, []byte(d.Ext[key]))
	}
	language := slices.Index(languages, d.Language)
	if language < 0 {
		language = slices.Index(languages, "OTHER")
	}
	h := append(binary.BigEndian.AppendUint16(nil, uint16(d.Code)), byte(language))
	h = binary.BigEndian.AppendUint16(h, uint16(d.Version))
	h = binary.BigEndian.AppendUint32(h, uint32(d.Opaque))
	h = binary.BigEndian.AppendUint32(h, uint32(d.Flag))
	return appendBlock(appendBlock(h, []byte(d.Remark)), ext)
}

func appendBlock(dst, b []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(b))), b...)
}
