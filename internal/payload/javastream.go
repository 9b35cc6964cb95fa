package payload

import (
	"unicode/utf16"
	"unicode/utf8"

	"rmqsniff/internal/prose"
)

// javaInput reads what Java's DataOutput writes. It remembers its first failure, and gives zeros after that.
type javaInput struct {
	buf []byte
	at  int
	err error
}

func (in *javaInput) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// reject fails because the bytes are not as the format has them.
func (in *javaInput) reject(format prose.Format, args ...any) {
	if in.err == nil {
		in.err = prose.Errorf("the Java object, at byte %s: %s", in.at, prose.Textf(format, args...))
	}
}

func (in *javaInput) left() int { return len(in.buf) - in.at }

// has reports whether so many more bytes are there, and fails if they are not.
func (in *javaInput) has(size int64) bool {
	if size < 0 || size > int64(in.left()) {
		in.reject("it needs %s more bytes, and has %s", size, in.left())
	}
	return in.err == nil
}

func (in *javaInput) take(size int64) []byte {
	if !in.has(size) {
		return nil
	}
	start := in.at
	in.at += int(size)
	return in.buf[start:in.at:in.at]
}

func (in *javaInput) unsigned(size int64) (n uint64) {
	for _, c := range in.take(size) {
		n = n<<8 | uint64(c)
	}
	return n
}

func (in *javaInput) uint8() byte  { return byte(in.unsigned(1)) }
func (in *javaInput) int8() int64  { return int64(int8(in.unsigned(1))) }
func (in *javaInput) int16() int64 { return int64(int16(in.unsigned(2))) }
func (in *javaInput) int32() int64 { return int64(int32(in.unsigned(4))) }
func (in *javaInput) int64() int64 { return int64(in.unsigned(8)) }

// peek returns the next byte, or 0.
func (in *javaInput) peek() byte {
	if in.err != nil || in.left() == 0 {
		return 0
	}
	return in.buf[in.at]
}

// utf reads a string after its length in two bytes.
func (in *javaInput) utf() string { return fromJavaUTF(in.take(int64(in.unsigned(2)))) }

// fromJavaUTF converts Java's form of UTF-8, which writes each UTF-16 unit by itself, and NUL in two bytes.
func fromJavaUTF(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	units := make([]uint16, 0, len(b))
	for len(b) > 0 {
		unit, size := uint16(utf8.RuneError), 1
		switch {
		case b[0] < utf8.RuneSelf:
			unit = uint16(b[0])
		case b[0]&0xe0 == 0xc0 && len(b) >= 2:
			unit, size = uint16(b[0]&0x1f)<<6|uint16(b[1]&0x3f), 2
		case b[0]&0xf0 == 0xe0 && len(b) >= 3:
			unit, size = uint16(b[0]&0x0f)<<12|uint16(b[1]&0x3f)<<6|uint16(b[2]&0x3f), 3
		}
		units = append(units, unit)
		b = b[size:]
	}
	return string(utf16.Decode(units))
}
