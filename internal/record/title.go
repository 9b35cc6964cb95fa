package record

import (
	"cmp"
	"strconv"

	"rmqsniff/internal/record/words"
	"rmqsniff/internal/textfmt"
)

// Name returns the name of a frame's own code, or "" if it is unknown.
func (r *Facts) Name() string {
	if r.Type == Response {
		return r.Op.Protocol.ResultName(r)
	}
	return r.Op.Name
}

// Release names the release of a frame's sender, or returns "".
func (r *Facts) Release() string {
	if !r.IsFrame() {
		return ""
	}
	return r.Op.Protocol.Release(r)
}

// Title names a frame's own code, by its number if it is unknown, or the type of an event.
func (r *Facts) Title() string {
	if !r.IsFrame() {
		return r.Type.String()
	}
	return nameOrCode(r.Name(), r.Code)
}

// RequestTitle is Title for the request of r's exchange, or "?" if that was missed.
func (r *Record) RequestTitle() string {
	switch {
	case !r.IsFrame():
		return r.Type.String()
	case !r.HasRequest():
		return "?"
	}
	return nameOrCode(r.Op.Name, r.RequestCode)
}

// UnnamedCode begins the title of a code that has no name. It is part of a field's value, and the same in every language.
const UnnamedCode = "code "

func nameOrCode(name string, code int32) string {
	switch {
	case name != "":
		return name
	case code == -1:
		return "?"
	}
	return UnnamedCode + strconv.Itoa(int(code))
}

// AppendSummary appends what an operator would ask first about a record. It is not yet escaped.
func (r *Record) AppendSummary(dst []byte) []byte {
	if !r.IsFrame() {
		return append(dst, r.eventSummary()...)
	}
	start := len(dst)
	line := words.ContinueLine(r.Frame.AppendSummary(dst), start)
	if r.Incomplete() {
		line.Then(" ").Text("[incomplete]")
	}
	return line.Done()
}

func (r *Facts) eventSummary() string {
	sender := "server"
	if r.FromClient {
		sender = "client"
	}
	switch r.Type {
	case Gap:
		return textfmt.Size(r.Size) + gapCauses[r.Detail]
	case Malformed:
		return textfmt.Head(r.Detail, words.MaxQuoted)
	case TLS:
		return "encrypted with TLS, so its frames cannot be read: " + cmp.Or(r.Detail, "there is no --keylog")
	case Foreign:
		return "not Remoting: " + r.Detail
	case Refused:
		return "connection refused"
	case Unreachable:
		return "unreachable, by ICMP"
	case Timeout:
		return "no answer to " + Count(r.Size, "SYN") + " in " + textfmt.Duration(r.Duration)
	case ZeroWindow:
		return "the " + sender + " stopped reading for " + textfmt.Duration(r.Duration)
	case Closed, Reset:
		text := r.Type.String() + " by the " + sender
		if r.Size > 0 {
			text += " with " + Count(r.Size, "request") + " open"
		}
		return text
	case Cancel:
		return "the client gave up on " + r.Detail + " after " + textfmt.Duration(r.Duration)
	case Probe:
		return "opened and closed without a byte, as a health check does"
	}
	return ""
}

var gapCauses = map[string]string{
	GapLost:    " missing from the capture",
	GapSnaplen: " cut off by the snap length",
	GapStart:   " skipped: the capture begins inside a frame",
}
