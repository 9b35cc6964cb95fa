package record

import (
	"net/http"
	"strconv"
	"strings"

	"rmqsniff/internal/prose"
)

// HTTPFailure is how a gRPC call failed before RocketMQ's own code had answered it.
type HTTPFailure struct {
	// ByGateway is set if the answer is that of a gateway in front of the proxy. Gateway is then
	// what it calls itself, such as nginx/1.22.1, or "".
	ByGateway bool
	Gateway   string
	// Status is the gateway's HTTP status. It is 0 if the gateway answered in gRPC's terms, as Envoy does.
	Status int

	// Error is set instead if the call was broken off, which a gateway or the proxy may have done.
	// It is HTTP/2's name, such as ENHANCE_YOUR_CALM.
	Error string
	// GoAway is set if the whole connection was given up, and not only this call.
	GoAway bool
}

// MayHaveBeenServed reports whether the proxy may have carried the request out all the same.
func (f *HTTPFailure) MayHaveBeenServed() bool {
	isTurnedAway := f.Status >= http.StatusBadRequest && f.Status < http.StatusInternalServerError
	return !isTurnedAway && f.Error != "REFUSED_STREAM"
}

// Text names the failure, as in "HTTP status 502 Bad Gateway from the gateway nginx/1.22.1".
func (f *HTTPFailure) Text() prose.Text {
	switch {
	case f.GoAway:
		return prose.Textf("%s", "HTTP/2 GOAWAY "+f.Error)
	case !f.ByGateway:
		return prose.Textf("%s", "HTTP/2 RST_STREAM "+f.Error)
	}
	status := prose.Textf("%s", "UNAVAILABLE")
	if f.Status != 0 {
		status = prose.Textf("HTTP status %s", strings.TrimSpace(strconv.Itoa(f.Status)+" "+http.StatusText(f.Status)))
	}
	if f.Gateway == "" {
		return prose.Textf("%s from a gateway", status)
	}
	return prose.Textf("%s from the gateway %s", status, f.Gateway)
}

// String is Text in the language of results.
func (f *HTTPFailure) String() string { return f.Text().String() }
