package payload

import (
	"bytes"
	"iter"

	"rmqsniff/codec"
)

// Texts yields what a search should see: the text of a body, the same without JSON's escapes, or each key
// and value of Java and protobuf.
func (b *Body) Texts() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		switch {
		case b.Text != nil:
			yieldUnescaped(b.Text, yield)
		case b.tree != nil:
			yieldTexts(b.tree, yield)
		}
	}
}

// yieldUnescaped yields a text, and then again for each layer of escapes. JSON in a string has two.
func yieldUnescaped(text []byte, yield func([]byte) bool) (more bool) {
	const mostLayers = 3
	more = yield(text)
	for layer := 0; more && layer < mostLayers && hasEscapes(text); layer++ {
		text = codec.AppendUnescaped(make([]byte, 0, len(text)), text)
		more = yield(text)
	}
	return more
}

// hasEscapes is false of text without quotes, whose backslashes are not JSON's.
func hasEscapes(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 && bytes.IndexByte(text, '"') >= 0
}

func yieldTexts(v *codec.Value, yield func([]byte) bool) (more bool) {
	if v.Text != "" {
		return yieldUnescaped([]byte(v.Text), yield)
	}
	for _, values := range [][]codec.Value{v.Keys, v.Items} {
		for i := range values {
			if !yieldTexts(&values[i], yield) {
				return false
			}
		}
	}
	return true
}
