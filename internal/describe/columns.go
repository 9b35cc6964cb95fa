package describe

import (
	"strconv"
	"time"

	"rmqsniff/internal/analysis"
	"rmqsniff/internal/output"
)

// Slow is the latency from which an exchange stands out: a third of a send's default timeout.
const Slow = time.Second

// Title names a frame's own code, by its number if it is unknown, or the type of another record.
func Title(r *analysis.Record) string {
	if !r.IsFrame() {
		return r.Type.String()
	}
	return nameOrCode(r.Name(), r.Code)
}

// RequestTitle is Title for the request of r's exchange, or "?" if that was missed.
func RequestTitle(r *analysis.Record) string {
	switch {
	case !r.IsFrame():
		return r.Type.String()
	case !r.HasRequest():
		return "?"
	}
	return nameOrCode(r.Op.Name, r.RequestCode)
}

func nameOrCode(name string, code int32) string {
	if name == "" {
		return "code " + strconv.Itoa(int(code))
	}
	return name
}

// Tone says how much attention a record deserves.
func Tone(r *analysis.Record) output.Tone {
	elapsed, _ := r.Elapsed()
	switch {
	case r.Status == analysis.Error, r.Outcome == analysis.Unanswered,
		r.Type == analysis.Refused, r.Type == analysis.Unreachable, r.Type == analysis.Timeout:
		return output.Bad
	case r.Status == analysis.Empty, r.Type == analysis.Probe, r.Type == analysis.TLS, r.Type == analysis.Reset && r.Size == 0,
		r.Type == analysis.Gap && r.Detail == analysis.GapStart:
		return output.Dim
	case r.Status == analysis.Warning, !r.IsFrame(), !r.Poll && elapsed >= Slow:
		return output.Warn
	}
	return output.Plain
}

// Result names a response's code, or says what became of a request that has no response.
func Result(r *analysis.Record) string {
	switch {
	case r.Type == analysis.Response:
		return Title(r)
	case r.Type == analysis.Oneway:
		return "one-way"
	case r.Outcome > analysis.Answered:
		return r.Outcome.String()
	}
	return ""
}

// AppendElapsed appends a response's latency, or how long a poll was held.
func AppendElapsed(dst []byte, r *analysis.Record) []byte {
	elapsed, paired := r.Elapsed()
	if !paired {
		return dst
	}
	if r.Poll {
		dst = append(dst, "held "...)
	}
	return output.AppendDuration(dst, elapsed)
}
