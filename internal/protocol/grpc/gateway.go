package grpc

import (
	"strconv"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// This file judges the calls that fail in HTTP, below RocketMQ's own codes.

// The error codes of HTTP/2 that have a meaning here.
const (
	noError         = 0
	refusedStream   = 7
	cancelledStream = 8
	enhanceYourCalm = 11
)

var http2ErrorNames = [...]string{
	"NO_ERROR", "PROTOCOL_ERROR", "INTERNAL_ERROR", "FLOW_CONTROL_ERROR", "SETTINGS_TIMEOUT", "STREAM_CLOSED",
	"FRAME_SIZE_ERROR", "REFUSED_STREAM", "CANCEL", "COMPRESSION_ERROR", "CONNECT_ERROR", "ENHANCE_YOUR_CALM",
	"INADEQUATE_SECURITY", "HTTP_1_1_REQUIRED",
}

func http2ErrorName(code uint32) string {
	if int64(code) >= int64(len(http2ErrorNames)) {
		return "error " + strconv.FormatUint(uint64(code), 10)
	}
	return http2ErrorNames[code]
}

// failedHTTPStatus returns the HTTP status in a response's headers, or 0 if that is 200 or is not there.
func failedHTTPStatus(lines []byte) int {
	const firstFinalStatus = 200
	text := headerIn(lines, httpStatusHeader)
	if text == nil {
		return 0
	}
	status, err := strconv.Atoi(string(text))
	if err != nil || status <= firstFinalStatus {
		return 0
	}
	return status
}

// grpcStatusIn returns the gRPC status in a response's headers and trailers.
func grpcStatusIn(lines []byte) (status int32, given bool) {
	text := headerIn(lines, grpcStatusHeader)
	if text == nil {
		return 0, false
	}
	number, err := strconv.ParseUint(string(text), 10, 8)
	return int32(number), err == nil
}

// callFailure returns the gRPC status with which the call fails for its client, or 0.
func (f *frame) callFailure() int32 {
	e := &f.envelope
	status, given := grpcStatusIn(e.headers)
	if given {
		return status
	}
	httpStatus := failedHTTPStatus(e.headers)
	switch {
	case httpStatus != 0:
		return statusOfHTTP(httpStatus)
	case e.has(wasReset):
		return statusOfReset(e.errorCode)
	case e.has(wentAway) && e.errorCode == enhanceYourCalm:
		return grpcResourceExhausted
	case e.has(wentAway):
		return grpcUnavailable
	}
	return 0
}

func statusOfReset(errorCode uint32) int32 {
	switch errorCode {
	case refusedStream:
		return grpcUnavailable
	case cancelledStream:
		return grpcCancelled
	case enhanceYourCalm:
		return grpcResourceExhausted
	}
	return grpcInternal
}

// statusOfHTTP judges the answer of a gateway that does not speak gRPC.
func statusOfHTTP(status int) int32 {
	switch status {
	case 400:
		return grpcInternal
	case 401:
		return grpcUnauthenticated
	case 403:
		return grpcPermissionDenied
	case 404:
		return grpcUnimplemented
	case 429, 502, 503, 504:
		return grpcUnavailable
	}
	return grpcUnknown
}

// AsksToRepeat is true of a call that a graceful GOAWAY has cut off.
func (f *frame) AsksToRepeat() bool {
	return f.envelope.has(wentAway) && f.envelope.errorCode == noError
}

// httpFailure returns nil unless the call failed in HTTP.
func (f *frame) httpFailure() *record.HTTPFailure {
	e := &f.envelope
	grpcStatus, speaksGRPC := grpcStatusIn(e.headers)
	status := failedHTTPStatus(e.headers)
	// RocketMQ's proxy never names itself, never says UNAVAILABLE, and has a gRPC status in each of its answers.
	server := f.header(serverHeader)
	isGatewaysStatus := status != 0 && (!speaksGRPC || server != nil)
	isGatewaysTrailer := grpcStatus == grpcUnavailable && server != nil
	switch {
	case isGatewaysStatus || isGatewaysTrailer:
		return &record.HTTPFailure{ByGateway: true, Gateway: record.KeepName(string(server)), Status: status}
	case e.has(wasReset|wentAway) && !speaksGRPC:
		return &record.HTTPFailure{Error: http2ErrorName(e.errorCode), GoAway: e.has(wentAway)}
	}
	return nil
}

// failureText returns the text that comes with the failure of the call itself.
func (f *frame) failureText() []byte {
	text := f.header(grpcMessageHeader)
	if text == nil {
		return f.header(goAwayHeader)
	}
	return text
}

// httpRemark says how a call failed in HTTP, with the server's own text, which may be empty.
func httpRemark(failure *record.HTTPFailure, text []byte) []byte {
	if len(text) == 0 {
		return []byte(failure.Text().In(prose.English))
	}
	return append([]byte(failure.Text().In(prose.English)+": "), text...)
}
