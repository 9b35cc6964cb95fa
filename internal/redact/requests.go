package redact

import "rmqsniff/codec"

// maxOpenRequests is the most that one side of a connection has remembered. At the limit they are
// forgotten, and less stays of their responses.
const maxOpenRequests = 1 << 15

// openRequests are those that one side has sent, by their opaques. Only its request says what a response holds.
type openRequests struct {
	ops map[int32]*codec.Op
}

// ask notes a request, and returns what kind it is.
func (o *openRequests) ask(request *codec.Command) *codec.Op {
	op := codec.LookupOp(request.Code)
	if request.Flag&codec.FlagOneway != 0 {
		return op
	}
	if o.ops == nil || len(o.ops) == maxOpenRequests {
		o.ops = map[int32]*codec.Op{}
	}
	o.ops[request.Opaque] = op
	return op
}

// answer returns the kind of request that a response answers, or nil.
func (o *openRequests) answer(opaque int32) *codec.Op {
	op := o.ops[opaque]
	delete(o.ops, opaque)
	return op
}
