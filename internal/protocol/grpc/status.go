package grpc

import (
	"iter"
	"maps"
	"slices"

	"rmqsniff/internal/protocol/grpc/protobuf"
	"rmqsniff/internal/record"
)

// The values of RocketMQ's Code that are treated specially. The tables name them all.
const (
	codeOK                = 20000
	codeMultipleResults   = 30000
	codeMessageNotFound   = 40401
	codeOffsetNotFound    = 40404
	codeSlaveNotAvailable = 50002
	codeFlushDiskTimeout  = 50401
	codeFlushSlaveTimeout = 50402
)

var codeType = protobuf.Named("Code")

// gRPC's own statuses, which a response has in place of a Code when the call itself fails.
const (
	grpcCancelled         = 1
	grpcUnknown           = 2
	grpcPermissionDenied  = 7
	grpcResourceExhausted = 8
	grpcUnimplemented     = 12
	grpcInternal          = 13
	grpcUnavailable       = 14
	grpcUnauthenticated   = 16
)

var grpcStatusNames = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
	"PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE",
	"UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

func grpcStatusName(status int32) string {
	if status < 0 || int(status) >= len(grpcStatusNames) {
		return ""
	}
	return grpcStatusNames[status]
}

// noCode is the code of a response whose status cannot be read.
const noCode = -1

// codeName names a response's code. gRPC's statuses get a prefix, as RocketMQ uses some of the same names.
func codeName(code int32) string {
	name := grpcStatusName(code)
	if code > 0 && name != "" {
		return "GRPC_" + name
	}
	return codeType.NameOf(int64(code))
}

// Result is a response's code and its name.
type Result struct {
	Code int32
	Name string
}

// Results lists the codes that a response can have, in order.
func Results() []Result {
	var results []Result
	for status := int32(1); grpcStatusName(status) != ""; status++ {
		results = append(results, Result{Code: status, Name: codeName(status)})
	}
	names := maps.Collect(codeType.Names())
	for _, code := range slices.Sorted(maps.Keys(names)) {
		if code >= codeOK {
			results = append(results, Result{Code: int32(code), Name: names[code]})
		}
	}
	return results
}

// verdict is the one code that stands for a response, and the text that came with it.
type verdict struct {
	code int32
	text []byte
}

func verdictOf(status protobuf.Value) verdict {
	return verdict{code: int32(status.Get("code").Int()), text: status.Get("message").Bytes}
}

// plainText returns the text without the encoding that gRPC gives its own.
func (v verdict) plainText() []byte {
	if grpcStatusName(v.code) == "" {
		return v.text
	}
	return percentDecoded(v.text)
}

// verdict returns the first Code that is not OK. Without one it returns the failure of
// the call itself, if there is any, and else OK.
func (f *frame) verdict() verdict {
	found := verdict{code: noCode}
	for status := range f.statuses() {
		stated := verdictOf(status)
		if stated.code == codeOK {
			found.code = codeOK
		} else if stated.code != 0 {
			return stated
		}
	}

	failure := f.callFailure()
	if failure != 0 {
		return verdict{code: failure, text: f.failureText()}
	}
	if found.code == noCode && f.isWellFormed() {
		found.code = codeOK
	}
	return found
}

func (f *frame) isWellFormed() bool {
	for part := range f.parts() {
		if !part.Exists() || part.Fit() == protobuf.NoFit {
			return false
		}
	}
	return declaredSize(f.envelope.body) == len(f.envelope.body)
}

// statuses yields each Status of the body: that of the whole, and then those of its entries.
func (f *frame) statuses() iter.Seq[protobuf.Value] {
	return func(yield func(protobuf.Value) bool) {
		for part := range f.parts() {
			status := part.Get("status")
			if status.Exists() && !yield(status) {
				return
			}
			for entry := range part.All("entries") {
				status = entry.Get("status")
				if status.Exists() && !yield(status) {
					return
				}
			}
		}
	}
}

// status judges a response by its code.
func (f *frame) status() record.Status {
	if f.AsksToRepeat() {
		return record.Warning
	}
	switch f.record.Code {
	case codeOK:
		isPoll := f.method().streamsResponse
		if isPoll && !f.carriesMessages() && !f.record.Incomplete() {
			return record.Empty
		}
		return record.OK
	case codeMessageNotFound, codeOffsetNotFound:
		return record.Empty
	case codeSlaveNotAvailable, codeFlushDiskTimeout, codeFlushSlaveTimeout: // the message is stored all the same
		return record.Warning
	case noCode:
		if f.carriesMessages() {
			return record.OK
		}
		return record.Warning
	}
	return record.Error
}
