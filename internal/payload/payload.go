// Package payload reads an application's bytes as data: JSON, text, Java serialisation and protobuf.
//
// The bytes decide the format. Only a character set and a protobuf type are named by the user, and
// neither is guessed. A body is untrusted, so each reader stops at the limits in limits.go.
package payload

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// Format is what a body is, under any compression.
type Format uint8

// The formats.
const (
	Binary Format = iota // none of the others
	Text
	JSON
	Java
	Protobuf
)

// FormatNames is indexed by Format.
var FormatNames = []string{Binary: "binary", Text: "text", JSON: "json", Java: "java", Protobuf: "protobuf"}

func (f Format) String() string { return FormatNames[f] }

// Body is a decoded body. It refers to its message, and is valid as long.
type Body struct {
	Format Format
	// Compression is what the application added, Charset what the text was converted from,
	// and Type the name of its protobuf type. Each may be empty.
	Compression, Charset, Type string
	// Text is set for Text and JSON. It is UTF-8.
	Text []byte
	// Err says why the body is not decoded, or not whole. There may be data all the same.
	Err error

	// tree is nil for plain JSON, whose Text is searched in place.
	tree *codec.Value
	// plain is the bytes under the compression.
	plain []byte
}

// Decoder holds what the user has said about bodies. It is safe for concurrent use once
// it is set up. A nil Decoder has been told nothing.
type Decoder struct {
	charset     encoding.Encoding
	charsetName string
	schemas     schemas
}

// SetCharset names the character set of the text that is not UTF-8.
func (d *Decoder) SetCharset(name string) error {
	charset, err := htmlindex.Get(name)
	if err != nil {
		return prose.Errorf("no character set is called %s; some names are gbk, gb18030, big5, shift_jis, euc-kr, latin1 and utf-16le", name)
	}
	d.charset = charset
	d.charsetName = strings.ToLower(name)
	return nil
}

// Charset returns the name that was given to SetCharset, or "".
func (d *Decoder) Charset() string {
	if d == nil {
		return ""
	}
	return d.charsetName
}

// Decode reads a message's body.
func (d *Decoder) Decode(m *codec.Message) Body {
	unpacked := m.Unpacked()
	b := Body{Compression: unpacked.Compression, Err: unpacked.Err, plain: unpacked.Bytes}
	switch {
	case bytes.HasPrefix(b.plain, []byte(javaMagic)):
		tree, err := readJava(b.plain)
		b.Format = Java
		b.tree = tree
		b.Err = cmp.Or(b.Err, err)
	case b.Err != nil:
		b.setDamagedText()
	default:
		d.decodeWhole(&b, m)
	}
	return b
}

// decodeWhole tries the formats that have no magic number, the surest first.
func (d *Decoder) decodeWhole(b *Body, m *codec.Message) {
	isClean := isCleanText(b.plain)
	if isClean {
		b.setText(b.plain)
	}
	if b.Format == JSON {
		return
	}
	misfit := d.decodeDeclared(b, m)
	if b.Type != "" || isClean && !isOneField(b.plain) {
		return
	}

	if looksLikeProtobuf(b.plain) && m.TraceRecords() == nil {
		tree, err := readProtobuf(b.plain, nil)
		b.setProtobuf(tree, cmp.Or(err, misfit))
		return
	}
	if textfmt.IsText(b.plain) {
		b.setText(b.plain)
		return
	}
	text, isText := d.convert(b.plain)
	if isText {
		b.Charset = d.charsetName
		b.setText(text)
		return
	}
	b.Err = misfit
}

// convert reads bytes in the user's character set. It reports whether they are text in that.
func (d *Decoder) convert(b []byte) (text []byte, isText bool) {
	if d.Charset() == "" {
		return nil, false
	}
	text, err := d.charset.NewDecoder().Bytes(b)
	return text, err == nil && isCleanText(text) && !bytes.ContainsRune(text, utf8.RuneError)
}

// setDamagedText takes what is left of a body that is cut. No data is read from that, as a cut number is another number.
func (b *Body) setDamagedText() {
	text := textfmt.Head(b.plain, max(len(b.plain)-1, 0)) // the last character may be cut
	if utf8.Valid(b.plain) {
		text = b.plain
	}
	if len(text) > 0 && isCleanText(text) {
		b.Format = Text
		b.Text = text
	}
}

func (b *Body) setText(text []byte) {
	const byteOrderMark = "\ufeff"
	b.Format = Text
	b.Text = text
	unmarked := bytes.TrimPrefix(text, []byte(byteOrderMark))
	tree, isJSON, err := readJSON(unmarked)
	if isJSON {
		b.Format = JSON
		b.Text = unmarked
		b.tree = tree
		b.Err = err
	}
}

func (b *Body) setProtobuf(tree *codec.Value, err error) {
	b.Format = Protobuf
	b.Text = nil
	b.tree = tree
	b.Err = err
}

// isCleanText reports whether b is UTF-8 without any control character but white space.
func isCleanText(b []byte) bool { return !hasControls(b) && utf8.Valid(b) }

func hasControls(b []byte) bool {
	// Subtracting a space from each of eight bytes sets the high bit of any that is below it.
	const wordSize, spaces, highBits = 8, 0x2020202020202020, 0x8080808080808080
	for len(b) >= wordSize {
		word := binary.LittleEndian.Uint64(b)
		if (word-spaces)&^word&highBits != 0 {
			break
		}
		b = b[wordSize:]
	}
	for _, c := range b {
		if c < ' ' && !isSpace(c) {
			return true
		}
	}
	return false
}

// IsWhole reports whether all of the body was read. It may still have ErrCycle.
func (b *Body) IsWhole() bool { return b.Err == nil || errors.Is(b.Err, ErrCycle) }

// HasData reports whether the body has parts that a path can reach.
func (b *Body) HasData() bool { return b.tree != nil || b.Format == JSON && b.Err == nil }

// Data returns the body as a tree, or nil. For JSON each call builds it anew.
func (b *Body) Data() *codec.Value {
	if b.tree != nil || !b.HasData() {
		return b.tree
	}
	tree, _ := codec.ParseJSON(b.Text) // readJSON has checked it
	return tree
}

// Plain returns the bytes under the application's compression, or nil if that could not be undone.
func (b *Body) Plain() []byte { return b.plain }

// IsAsSent reports whether decoding has added nothing to the application's own bytes.
func (b *Body) IsAsSent() bool { return b.Compression == "" && b.Charset == "" && b.tree == nil }

// Extension returns the ending for a file that holds the application's own bytes.
func (b *Body) Extension() string {
	byFormat := [...]string{Binary: ".bin", Text: ".txt", JSON: ".json", Java: ".ser", Protobuf: ".pb"}
	byCompression := map[string]string{"gzip": ".gz", "lz4": ".lz4", "zstd": ".zst"}
	return byFormat[b.Format] + byCompression[b.Compression]
}
