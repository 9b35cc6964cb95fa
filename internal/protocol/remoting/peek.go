package remoting

import "rmqsniff/codec"

// Peeker decodes headers in a segment's payload, before reassembly has said where frames begin.
// The zero Peeker is ready to use.
type Peeker struct {
	command codec.Command // reused from frame to frame
}

// Peek returns the frame that payload begins with, and appends its header to the list.
// It returns nil unless a whole frame seems to be there.
func (p *Peeker) Peek(payload []byte, list *codec.HeaderList) []byte {
	if len(payload) < codec.PrefixSize || !codec.Plausible(payload) {
		return nil
	}
	length, _ := codec.Sizes(payload)
	if length > len(payload) {
		return nil
	}
	frame := payload[:length]
	err := p.command.Decode(frame)
	if err != nil {
		return nil
	}
	p.command.Screen()
	list.Add(&p.command)
	return frame
}
