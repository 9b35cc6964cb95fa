package redact

import (
	"bytes"

	"rmqsniff/codec"
)

// frameRewriter redacts Remoting frames.
type frameRewriter struct {
	*pseudonyms
	command codec.Command
}

// rewrite returns a redacted frame of the same length. The frame may be cut anywhere after its header.
// Of one that does not decode, only the two length words stay, and understood is false.
func (f *frameRewriter) rewrite(frame []byte) (out []byte, understood bool) {
	out = blankCopy(frame)
	if len(frame) < codec.PrefixSize || !codec.Plausible(frame) {
		return out, false
	}
	copy(out, frame[:codec.PrefixSize])
	err := f.command.Decode(frame)
	if err != nil {
		return out, false
	}
	frame = f.withoutSecrets(frame)
	_, headerEnd := codec.Sizes(frame)
	header := copier{in: frame[codec.PrefixSize:headerEnd], out: out[codec.PrefixSize:headerEnd]}
	if f.command.Encoding == codec.Binary {
		f.binaryHeader(&header)
	} else {
		f.rewriteJSON(header.out, header.in, place{member: f.headerMember})
	}
	f.body(&copier{in: f.command.Body, out: out[headerEnd:][:len(f.command.Body)]})
	f.markUncompressed(out)
	return out, true
}

// withoutSecrets masks the credentials that a remark quotes, which must not even get a pseudonym.
func (f *frameRewriter) withoutSecrets(frame []byte) []byte {
	secrets := f.command.Secrets(nil, codec.BodyBytes)
	if len(secrets) == 0 {
		return frame
	}
	masked := bytes.Clone(frame)
	codec.Mask(masked, secrets)
	return masked
}

// layout describes the frame if it is a request. A response is read by its content alone.
func (f *frameRewriter) layout() *codec.Layout {
	const unknownCode = -1
	if f.command.IsResponse() {
		return &codec.LookupOp(unknownCode).Response
	}
	return &codec.LookupOp(f.command.Code).Request
}

func (f *frameRewriter) extField(key []byte) (how treatment, known bool) {
	return extFields.find([]byte(f.layout().Field(key).Name))
}

func (f *frameRewriter) headerMember(_ place, key []byte) (keyTreatment, place) {
	if bytes.EqualFold(key, []byte("extFields")) {
		return keyStays, place{member: f.extMember}
	}
	how, known := headerFields.find(key)
	return keyStaysIf(known), place{how: how, member: unknownMember}
}

func (f *frameRewriter) extMember(_ place, key []byte) (keyTreatment, place) {
	how, known := f.extField(key)
	return keyStaysIf(known), place{how: how, member: unknownMember}
}

func (f *frameRewriter) binaryHeader(header *copier) {
	header.keep(int16Size + int8Size + int16Size) // code, language and version
	header.keep(int32Size + int32Size)            // opaque and flag
	f.remark(header.keepSized(int32Size))
	ext := header.part(header.keepNumber(int32Size))
	for ext.more() {
		key := ext.keepSized(int16Size)
		how, known := f.extField(key)
		blankUnless(known, key)
		f.apply(how, ext.keepSized(int32Size))
	}
}

func (f *frameRewriter) body(body *copier) {
	switch f.command.BodyKind(f.layout().Body) {
	case codec.BodySent:
		if f.command.Bool("batch") && !f.sendsCompressed() {
			f.batch(body)
		}
	case codec.BodyStored:
		f.storedMessages(body)
	case codec.BodyJSON:
		f.rewriteJSON(body.out, body.in, place{member: bodyMember})
	case codec.BodyRegister:
		f.registration(body)
	}
}

// registration rewrites a broker's list of topics. A compressed one becomes an empty object.
func (f *frameRewriter) registration(body *copier) {
	if bytes.HasPrefix(body.in, []byte("{")) {
		f.rewriteJSON(body.out, body.in, place{member: bodyMember})
		return
	}
	copy(body.out, bytes.Repeat([]byte(" "), len(body.out)))
	copy(body.out, "{}")
}

func (f *frameRewriter) sendsCompressed() bool {
	sysFlag, _ := f.command.Int("sysFlag")
	return f.layout().Body == codec.BodySent && sysFlag&compressedBit != 0
}

// markUncompressed clears the bit in a send's sysFlag that says that its body, now blank, is compressed.
// That is the lowest bit, so only the last digit changes.
func (f *frameRewriter) markUncompressed(out []byte) {
	if !f.sendsCompressed() {
		return
	}
	for field := range f.command.Ext() {
		digits := bytes.TrimRight(out[field.Span.Start:field.Span.End], `" `)
		if f.layout().Field(field.Key).Name == "sysFlag" && len(digits) > 0 {
			digits[len(digits)-1] &^= compressedBit
		}
	}
}
