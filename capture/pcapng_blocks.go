package capture

import (
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/google/gopacket"
)

// This file makes the pcapng blocks that pcapgo cannot write. Like pcapgo's, they are little-endian.

func encodeNames(names []Name) []byte {
	var body, comments []byte
	for _, name := range names {
		if !name.Addr.IsValid() || name.Name == "" {
			continue
		}
		if name.Port != 0 {
			comment := processComment + netip.AddrPortFrom(name.Addr, name.Port).String() + " " + name.Name
			comments = appendOption(comments, commentOption, []byte(fitText(comment)))
			continue
		}
		kind := uint16(ipv6NameRecord)
		if name.Addr.Is4() {
			kind = ipv4NameRecord
		}
		record := append(name.Addr.AsSlice(), fitText(name.Name)...)
		record = append(record, 0)
		body = appendOption(body, kind, record)
	}
	body = appendOption(body, endOfOptions, nil)
	if comments != nil {
		body = append(body, comments...)
		body = appendOption(body, endOfOptions, nil)
	}
	return encodeBlock(namesBlock, body)
}

func encodeCommentedPacket(info gopacket.CaptureInfo, data []byte, comment string) []byte {
	nanos := uint64(info.Timestamp.UnixNano())
	var body []byte
	body = binary.LittleEndian.AppendUint32(body, uint32(info.InterfaceIndex))
	body = binary.LittleEndian.AppendUint32(body, uint32(nanos>>32))
	body = binary.LittleEndian.AppendUint32(body, uint32(nanos))
	body = binary.LittleEndian.AppendUint32(body, uint32(info.CaptureLength))
	body = binary.LittleEndian.AppendUint32(body, uint32(info.Length))
	body = appendPadded(body, data)
	body = appendOption(body, commentOption, []byte(fitText(comment)))
	body = appendOption(body, endOfOptions, nil)
	return encodeBlock(packetBlock, body)
}

// encodeComments makes a block of statistics that has only comments. Unlike a section's, they can be written last.
func encodeComments(comments []string) []byte {
	const interfaceAndTimeSize = 12
	body := make([]byte, interfaceAndTimeSize)
	for _, comment := range comments {
		body = appendOption(body, commentOption, []byte(fitText(comment)))
	}
	body = appendOption(body, endOfOptions, nil)
	return encodeBlock(statisticsBlock, body)
}

func encodeBlock(kind uint32, body []byte) []byte {
	size := uint32(emptyBlockSize + len(body))
	block := binary.LittleEndian.AppendUint32(nil, kind)
	block = binary.LittleEndian.AppendUint32(block, size)
	block = append(block, body...)
	return binary.LittleEndian.AppendUint32(block, size)
}

func appendOption(body []byte, code uint16, value []byte) []byte {
	body = binary.LittleEndian.AppendUint16(body, code)
	body = binary.LittleEndian.AppendUint16(body, uint16(len(value)))
	return appendPadded(body, value)
}

func appendPadded(body, value []byte) []byte {
	padding := make([]byte, padded(len(value))-len(value))
	body = append(body, value...)
	return append(body, padding...)
}

// fitText makes text valid for pcapng: UTF-8 whose length fits in 16 bits.
func fitText(text string) string {
	const longest = 32 << 10
	return strings.ToValidUTF8(text[:min(len(text), longest)], "?")
}
