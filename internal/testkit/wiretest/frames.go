package wiretest

import (
	"slices"

	"rmqsniff/codec"
)

// version is that of RocketMQ 5.3.3.
const version = 479

// Request returns a request with a JSON header. ext is its extFields: a name, its value, and so on.
func Request(code, opaque int32, ext ...string) codec.Draft {
	d := codec.Draft{Code: code, Opaque: opaque, Version: version, Ext: map[string]string{}}
	for pair := range slices.Chunk(ext, 2) {
		d.Ext[pair[0]] = pair[1]
	}
	return d
}

// Oneway is Request with the one-way flag.
func Oneway(code, opaque int32, ext ...string) codec.Draft {
	d := Request(code, opaque, ext...)
	d.Flag = codec.FlagOneway
	return d
}

// Response is Request with the response flag.
func Response(code, opaque int32, ext ...string) codec.Draft {
	d := Request(code, opaque, ext...)
	d.Flag = codec.FlagResponse
	return d
}

// WithBody returns d with that body.
func WithBody[B string | []byte](d codec.Draft, body B) codec.Draft {
	d.Body = []byte(body)
	return d
}

// WithRemark returns d with that remark.
func WithRemark(d codec.Draft, remark string) codec.Draft {
	d.Remark = remark
	return d
}

// Encode returns the frames, back to back.
func Encode(frames ...codec.Draft) (stream []byte) {
	for _, d := range frames {
		stream = append(stream, d.Encode()...)
	}
	return stream
}
