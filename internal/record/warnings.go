package record

import (
	"fmt"
	"slices"
	"strings"

	"rmqsniff/reassembly"
)

// warningList collects sentences, each about a count that may be 0.
type warningList []string

// add adds a sentence in which %s stands for the count with its noun.
func (w *warningList) add(count int64, noun, sentence string) {
	if count > 0 {
		*w = append(*w, fmt.Sprintf(sentence, Count(count, noun)))
	}
}

const lessLoss = "capture with a larger buffer (-B 262144) or a narrower filter"

// Warnings says what the capture lacks and which limits were reached, with the
// remedies, a sentence each. It is empty after a clean run.
func (r *Report) Warnings() []string {
	packets, streams := &r.Capture, &r.Reassembly
	list := warningList(slices.Clone(packets.Warnings))
	list.add(packets.Dropped, "packet", "the kernel dropped %s; "+lessLoss)

	cause := "packets were not captured; " + lessLoss
	if packets.Excerpt {
		cause = "only the packets that matched a filter were saved"
	}
	list.add(streams.Gaps, "gap", "%s in the streams, "+Count(streams.LostBytes, "byte")+" in all: "+cause)

	if packets.Snaplen > 0 && (streams.CutBytes > 0 || r.Frames == 0) {
		list = append(list, fmt.Sprintf("packets were cut to %d bytes; capture with -s 0 to keep them whole", packets.Snaplen))
	} else if packets.CutEarlier == 0 {
		list.add(streams.CutBytes, "byte", "%s were cut off packets before the capture, as a mirror port may do")
	}
	list.add(packets.CutEarlier, "packet", "%s reached the capture already cut short; let the mirror copy whole packets, or capture on the host itself")
	list.add(streams.Incomplete, "frame", "%s shown as incomplete")
	list.add(streams.SkippedBytes, "byte", "%s skipped, of frames whose start is not in the capture")
	list.add(streams.OneSided, "connection", `%s seen in one direction only; capture both, with "port" and not "src port" or "dst port", or on -i any`)
	list.add(r.Malformed, "record", "%s malformed; see -Y 'type == malformed'")
	list.add(packets.Fragments, "IP fragment", "%s never completed; a filter on ports drops them, so filter on hosts")
	list.add(packets.Undecodable, "packet", "%s with a cut or broken header")
	list.add(packets.UnknownLink, "packet", fmt.Sprintf("%%s of link type %d, which is not supported", packets.UnknownLinkType))
	list.add(streams.FrameLimit, "frame", "limit reached: %s above the frame size limit, shown without a body; raise it with --max-frame")
	for _, shortage := range r.Shortages() {
		list = append(list, shortage.String())
	}
	return append(list, r.Notes...)
}

// NoTrafficHint says what a capture without frames held. It returns "" if there were frames.
func (r *Report) NoTrafficHint() string {
	packets := &r.Capture
	if r.Frames > 0 {
		return ""
	}
	if packets.Packets == 0 {
		return "no RocketMQ traffic: the capture holds no packets"
	}
	others := packets.Packets - packets.TCP - packets.UDP
	lacking := "no RocketMQ traffic"
	hasTLS := r.Reassembly.Protocols[reassembly.TLS] > 0
	if hasTLS || packets.CutEarlier > 0 {
		lacking = "no readable RocketMQ traffic"
	}
	text := fmt.Sprintf("%s in %s: %d TCP, %d UDP, %d other", lacking, Count(packets.Packets, "packet"), packets.TCP, packets.UDP, others)
	var kinds []string
	for protocol, count := range r.Reassembly.Protocols {
		if count > 0 {
			kinds = append(kinds, fmt.Sprintf("%d %s", count, reassembly.Protocol(protocol)))
		}
	}
	if len(kinds) > 0 {
		text += "; connections: " + strings.Join(kinds, ", ")
	}
	if hasTLS && !r.HasKeys {
		text += " (TLS is encrypted; --keylog reads it with a key log)"
	}
	return text
}

// Count writes a number with its noun, as in "1 gap" and "1200 gaps". Unlike textfmt.Count it
// puts no commas in, because scripts read the counts in warnings.
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
