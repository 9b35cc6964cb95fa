package record

import (
	"fmt"
	"slices"

	"rmqsniff/internal/prose"
	"rmqsniff/reassembly"
)

// warningList collects sentences.
type warningList []prose.Text

// add adds a sentence about a count, unless that is 0.
func (w *warningList) add(count int64, sentence prose.Format) {
	if count > 0 {
		*w = append(*w, prose.Textf(sentence, count))
	}
}

// Warnings says what the capture lacks and which limits were reached, with the
// remedies, a sentence each. It is empty after a clean run.
func (r *Report) Warnings() []prose.Text {
	packets, streams := &r.Capture, &r.Reassembly
	list := warningList(slices.Clone(packets.Warnings))
	list.add(packets.Dropped, "the kernel dropped %d {packet|packets}; capture with a larger buffer (-B 262144) or a narrower filter")
	if streams.Gaps > 0 {
		list = append(list, r.gapWarning())
	}
	if packets.Snaplen > 0 && (streams.CutBytes > 0 || r.Frames == 0) {
		list = append(list, prose.Textf("packets were cut to %s bytes; capture with -s 0 to keep them whole", packets.Snaplen))
	} else if packets.CutEarlier == 0 {
		list.add(streams.CutBytes, "%d {byte|bytes} {was|were} cut off packets before the capture, as a mirror port may do")
	}
	list.add(packets.CutEarlier, "%d {packet|packets} reached the capture already cut short; let the mirror copy whole packets, or capture on the host itself")
	list.add(streams.Incomplete, "%d {frame|frames} shown as incomplete")
	list.add(streams.SkippedBytes, "%d {byte|bytes} skipped, of frames whose start is not in the capture")
	list.add(streams.OneSided, `%d {connection|connections} seen in one direction only; capture both, with "port" and not "src port" or "dst port", or on -i any`)
	list.add(r.Malformed, "%d {record|records} malformed; see -Y 'type == malformed'")
	list.add(packets.Fragments, "%d IP {fragment|fragments} never completed; a filter on ports drops them, so filter on hosts")
	list.add(packets.Undecodable, "%d {packet|packets} with a cut or broken header")
	if packets.UnknownLink > 0 {
		list = append(list, prose.Textf("%d {packet|packets} of link type %s, which is not supported", packets.UnknownLink, packets.UnknownLinkType))
	}
	list.add(streams.FrameLimit, "limit reached: %d {frame|frames} above the frame size limit, shown without a body; raise it with --max-frame")
	for _, shortage := range r.Shortages() {
		list = append(list, shortage.Text())
	}
	return append(list, r.Notes...)
}

func (r *Report) gapWarning() prose.Text {
	var warning prose.Format = "%d {gap|gaps} in the streams, %d {byte|bytes} in all: packets were not captured; capture with a larger buffer (-B 262144) or a narrower filter"
	if r.Capture.Excerpt {
		warning = "%d {gap|gaps} in the streams, %d {byte|bytes} in all: only the packets that matched a filter were saved"
	}
	return prose.Textf(warning, r.Reassembly.Gaps, r.Reassembly.LostBytes)
}

// NoTrafficHint says what a capture without frames held. It is empty if there were frames.
func (r *Report) NoTrafficHint() prose.Text {
	packets := &r.Capture
	if r.Frames > 0 {
		return prose.Text{}
	}
	if packets.Packets == 0 {
		return prose.Textf("no RocketMQ traffic: the capture holds no packets")
	}
	var lacking prose.Format = "no RocketMQ traffic in %d {packet|packets}: %d TCP, %d UDP, %d other"
	hasTLS := r.Reassembly.Protocols[reassembly.TLS] > 0
	if hasTLS || packets.CutEarlier > 0 {
		lacking = "no readable RocketMQ traffic in %d {packet|packets}: %d TCP, %d UDP, %d other"
	}
	hint := prose.Textf(lacking, packets.Packets, packets.TCP, packets.UDP, packets.Packets-packets.TCP-packets.UDP)

	var kinds []prose.Text
	for protocol, count := range r.Reassembly.Protocols {
		if count > 0 {
			kinds = append(kinds, prose.Textf("%d %s", count, reassembly.Protocol(protocol)))
		}
	}
	if len(kinds) > 0 {
		hint = prose.Textf("%s; connections: %s", hint, prose.Series(kinds...))
	}
	if hasTLS && !r.HasKeys {
		hint = prose.Textf("%s (TLS is encrypted; --keylog reads it with a key log)", hint)
	}
	return hint
}

// Count writes a number with its noun, as in "1 gap" and "1200 gaps". Unlike textfmt.Count it
// puts no commas in, because scripts read the counts in warnings.
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
