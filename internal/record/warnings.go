package record

import (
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
	list.add(packets.Dropped, "the kernel dropped %n {packet|packets}; capture with a larger buffer (-B 262144) or a narrower filter")
	if streams.Gaps > 0 {
		list = append(list, r.gapWarning())
	}
	if packets.Snaplen > 0 && (streams.CutBytes > 0 || r.Frames == 0) {
		list = append(list, prose.Textf("packets were cut to %s bytes; capture with -s 0 to keep them whole", packets.Snaplen))
	} else if packets.CutEarlier == 0 {
		list.add(streams.CutBytes, "%n {byte|bytes} {was|were} cut off packets before the capture, as a mirror port may do")
	}
	list.add(packets.CutEarlier, "%n {packet|packets} reached the capture already cut short; let the mirror copy whole packets, or capture on the host itself")
	list.add(streams.Incomplete, "%n {frame|frames} shown as incomplete")
	list.add(streams.SkippedBytes, "%n {byte|bytes} skipped, of frames whose start is not in the capture")
	list.add(streams.OneSided, `%n {connection|connections} seen in one direction only; capture both, with "port" and not "src port" or "dst port", or on -i any`)
	list.add(r.Malformed, "%n {record|records} malformed; see -Y 'type == malformed'")
	list.add(packets.Fragments, "%n IP {fragment|fragments} never completed; a filter on ports drops them, so filter on hosts")
	list.add(packets.Undecodable, "%n {packet|packets} with a cut or broken header")
	if packets.UnknownLink > 0 {
		list = append(list, prose.Textf("%n {packet|packets} of link type %s, which is not supported", packets.UnknownLink, packets.UnknownLinkType))
	}
	list.add(streams.FrameLimit, "limit reached: %n {frame|frames} above the frame size limit, shown without a body; raise it with --max-frame")
	for _, shortage := range r.Shortages() {
		list = append(list, shortage.Text())
	}
	return append(list, r.Notes...)
}

func (r *Report) gapWarning() prose.Text {
	var warning prose.Format = "%n {gap|gaps} in the streams, %n {byte|bytes} in all: packets were not captured; capture with a larger buffer (-B 262144) or a narrower filter"
	if r.Capture.Excerpt {
		warning = "%n {gap|gaps} in the streams, %n {byte|bytes} in all: only the packets that matched a filter were saved"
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
	var lacking prose.Format = "no RocketMQ traffic in %n {packet|packets}: %n TCP, %n UDP, %n other"
	hasTLS := r.Reassembly.Protocols[reassembly.TLS] > 0
	if hasTLS || packets.CutEarlier > 0 {
		lacking = "no readable RocketMQ traffic in %n {packet|packets}: %n TCP, %n UDP, %n other"
	}
	hint := prose.Textf(lacking, packets.Packets, packets.TCP, packets.UDP, packets.Packets-packets.TCP-packets.UDP)

	var kinds []prose.Text
	for protocol, count := range r.Reassembly.Protocols {
		if count > 0 {
			kinds = append(kinds, prose.Textf("%n %s", count, reassembly.Protocol(protocol)))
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
