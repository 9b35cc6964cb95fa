// Package bpfilter compiles the common subset of tcpdump's filter language to
// classic BPF, for packets whose data starts at the IP header.
//
// The subset is tcp, udp, ip, ip6, host, net, port and portrange, with src and
// dst, joined by and, or, not and parentheses. An expression that compiles
// selects the packets that tcpdump selects on a raw IP link. Names of hosts,
// networks and services are never resolved.
package bpfilter

import (
	"golang.org/x/net/bpf"

	"rmqsniff/internal/prose"
)

const (
	maxExpressionBytes = 64 << 10
	// maxNesting counts open parentheses and negations together.
	maxNesting = 100
	// maxInstructions leaves the caller room for a prologue within Linux's 4096.
	maxInstructions = 4000
)

// Error is an expression that is malformed, outside the subset or past a limit.
type Error struct {
	column int // from 1; 0 when the expression as a whole is at fault
	reason prose.Text
}

func (e *Error) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error in the form that prose translates.
func (e *Error) Unwrap() error {
	reason := e.reason
	if e.column != 0 {
		reason = prose.Textf("column %s: %s", e.column, reason)
	}
	return prose.Errorf("%s; for tcpdump's whole filter language, run: tcpdump -U -w - EXPR | rmqsniff -r -", reason)
}

// Compile returns a program that keeps the first snaplen bytes of each packet
// that matches expr. A blank expression matches every packet. Any error is an
// [*Error].
func Compile(expr string, snaplen uint32) ([]bpf.Instruction, error) {
	if len(expr) > maxExpressionBytes {
		return nil, &Error{reason: prose.Textf("the expression is longer than %d bytes", maxExpressionBytes)}
	}
	tokens := tokenize(expr)
	if tokens[0].text == endOfText {
		return []bpf.Instruction{bpf.RetConstant{Val: snaplen}}, nil
	}
	root, err := parse(tokens)
	if err != nil {
		return nil, err
	}
	program := assemble(root, snaplen)
	if len(program) > maxInstructions {
		return nil, &Error{reason: prose.Textf(
			"the expression needs %d instructions and the limit is %d: shorten it with net or portrange",
			len(program), maxInstructions)}
	}
	return program, nil
}
