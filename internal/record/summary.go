package record

import (
	"cmp"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// AppendSummary appends what an operator would ask first about a record. It is not yet escaped.
// In English it is the field info.
func (r *Record) AppendSummary(dst []byte, language *prose.Language) []byte {
	if !r.IsFrame() {
		line := words.NewLine(dst, language)
		r.summarizeEvent(&line)
		return line.Done()
	}
	line := words.ContinueLine(r.Frame.AppendSummary(dst, language), len(dst), language)
	if r.Incomplete() {
		line.Then(" ").Say("[incomplete]")
	}
	return line.Done()
}

// Summary is AppendSummary in the language of results.
func (r *Record) Summary() string { return string(r.AppendSummary(nil, prose.Results())) }

func (r *Facts) summarizeEvent(line *words.Line) {
	language := line.Language()
	switch r.Type {
	case Gap:
		line.Quote(cmp.Or(gapCauses[r.Detail], "%s"), []byte(textfmt.Size(r.Size)))
	case Malformed:
		line.Text(r.DetailIn(language))
	case TLS:
		reason := cmp.Or(r.DetailIn(language), language.Word("there is no --keylog"))
		line.Quote("encrypted with TLS, so its frames cannot be read: %s", []byte(reason))
	case Foreign:
		line.Quote("not Remoting: %s", []byte(r.Detail))
	case Refused:
		line.Say("connection refused")
	case Unreachable:
		line.Say("unreachable, by ICMP")
	case Timeout:
		line.Text(language.Sprintf("no answer to %d {SYN|SYNs} in %s", r.Size, r.Duration))
	case ZeroWindow:
		stopped := r.bySender("the client stopped reading for %s", "the server stopped reading for %s")
		line.Quote(stopped, []byte(textfmt.Duration(r.Duration)))
	case Closed:
		line.Say(r.bySender("closed by the client", "closed by the server"))
	case Reset:
		line.Say(r.bySender("reset by the client", "reset by the server"))
	case Cancel:
		line.Text(language.Sprintf("the client gave up on %s after %s", r.Detail, r.Duration))
	case Probe:
		line.Say("opened and closed without a byte, as a health check does")
	}
	endsConnection := r.Type == Closed || r.Type == Reset
	if endsConnection && r.Size > 0 {
		line.Say(" with %d {request|requests} open", r.Size)
	}
}

func (r *Facts) bySender(client, server prose.Format) prose.Format {
	if r.FromClient {
		return client
	}
	return server
}

var gapCauses = map[string]prose.Format{
	GapLost:    "%s missing from the capture",
	GapSnaplen: "%s cut off by the snap length",
	GapStart:   "%s skipped: the capture begins inside a frame",
}

// SummarizeSend adds to a line what every protocol says of a send: its keys, its size
// on the wire, and how its first message is compressed or kept back.
func SummarizeSend(line *words.Line, messages []codec.Message, size int) {
	if len(messages) > 1 {
		line.Then(" ").Say("batch of %d:", int64(len(messages)))
	}
	line.Keys(messages)
	line.Then(" ").Size(int64(size))
	if len(messages) == 0 {
		return
	}
	first := &messages[0]
	format := first.Compression()
	if format != "" {
		line.Text(" ").Text(format)
	}
	traits := TraitsOf(first.Properties, first.SysFlag)
	if traits.Waits() {
		traits.sayWhyItWaits(line.Then(", "))
	}
}

// SummarizeDelivery adds what every protocol says of the messages that a response brings: their number and the first one's place.
func SummarizeDelivery(line *words.Line, messages []codec.Message) {
	first := &messages[0]
	line.Say("%d {message|messages} from q%s @%s", int64(len(messages)), int64(first.QueueID), first.QueueOffset)
}

// SummarizeDelivered ends the line of a delivery with the first message's retries, and the keys.
func SummarizeDelivered(line *words.Line, messages []codec.Message) {
	first := &messages[0]
	if first.ReconsumeTimes > 0 {
		line.Say(", retry %s", int64(first.ReconsumeTimes))
	}
	if first.Properties.Get("KEYS") != nil {
		line.Text(":").Keys(messages)
	}
}

// SummarizeQueues adds how many queues a route gives a broker.
func SummarizeQueues(line *words.Line, read, write int64) {
	if read == write {
		line.Say(", %d {queue|queues}", read)
	} else {
		line.Say(", %d {queue|queues} to read, %d to write", read, write)
	}
}
