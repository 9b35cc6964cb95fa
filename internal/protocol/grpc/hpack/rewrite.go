package hpack

import (
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/net/http2/hpack"
)

// Fault is a byte that no decoder accepts as an instruction.
const Fault = indexedBit

// Instruction is one step of a block.
type Instruction struct {
	Bytes []byte
	// Header is what it stands for, as far as that is known.
	Header Header
}

// rewritten is an instruction with new texts.
type rewritten struct {
	head     []byte // its kind and its index
	hasName  bool   // the name is spelled out
	hasValue bool
	header   Header
	isEdited bool
}

// Rewrite encodes a block again, in at most size bytes. edit gives the new texts for each header that is spelled out.
//
// Every instruction keeps its kind and its index, and no text grows. So a reference to an earlier header
// resolves as before, also for a reader who has missed some. Other letters may take more bits, though.
// If nothing else has made room for them, the edited values lose their ends.
func Rewrite(block []Instruction, size int, edit func(Header) Header) []byte {
	var steps []rewritten
	for _, instruction := range block {
		steps = append(steps, rewrite(instruction, edit))
	}
	encoded := encode(steps)
	excess := len(encoded) - size
	for i := range slices.Backward(steps) {
		step := &steps[i]
		for excess > 0 && step.isEdited && step.header.Value != "" {
			value := step.header.Value
			step.header.Value = value[:max(len(value)-excess, 0)]
			excess -= len(appendText(nil, value)) - len(appendText(nil, step.header.Value))
		}
	}
	if len(encoded) > size {
		encoded = encode(steps)
	}
	return encoded[:min(len(encoded), size)]
}

func rewrite(instruction Instruction, edit func(Header) Header) rewritten {
	r := reader{rest: instruction.Bytes}
	var index int
	switch first := r.rest[0]; {
	case first&indexedBit != 0:
		return rewritten{head: instruction.Bytes}
	case first&addedBit != 0:
		index = r.integer(addedBit)
	case first&resizeBit != 0:
		return rewritten{head: instruction.Bytes}
	default:
		index = r.integer(unindexedBit)
	}
	old := instruction.Header
	edited := edit(old)
	edited.Name = edited.Name[:min(len(edited.Name), len(old.Name))]
	edited.Value = edited.Value[:min(len(edited.Value), len(old.Value))]
	return rewritten{
		head:     instruction.Bytes[:len(instruction.Bytes)-len(r.rest)],
		hasName:  index == 0,
		hasValue: true,
		header:   edited,
		isEdited: edited.Value != old.Value,
	}
}

func encode(steps []rewritten) []byte {
	var block []byte
	for _, step := range steps {
		block = append(block, step.head...)
		if step.hasName {
			block = appendText(block, step.header.Name)
		}
		if step.hasValue {
			block = appendText(block, step.header.Value)
		}
	}
	return block
}

// appendText appends a string in the shorter of its two forms.
func appendText(dst []byte, text string) []byte {
	packedSize := int(hpack.HuffmanEncodeLength(text))
	if packedSize < len(text) {
		return hpack.AppendHuffmanString(appendLength(dst, huffmanTextBit, packedSize), text)
	}
	return append(appendLength(dst, 0, len(text)), text...)
}

func appendLength(dst []byte, kind byte, length int) []byte {
	const allSet = huffmanTextBit - 1
	if length < allSet {
		return append(dst, kind|byte(length))
	}
	return binary.AppendUvarint(append(dst, kind|allSet), uint64(length-allSet))
}

// The sizes that AppendFiller can make.
const (
	LeastFiller = 4
	MostFiller  = 128
)

// AppendFiller appends a header of that many bytes, which says nothing and is not added to the table.
func AppendFiller(dst []byte, size int) []byte {
	const unindexedWithName, letter = 0, "x"
	dst = appendText(append(dst, unindexedWithName), letter)
	dst = appendLength(dst, 0, size-LeastFiller)
	return append(dst, strings.Repeat(letter, size-LeastFiller)...)
}
