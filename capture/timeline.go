package capture

import (
	"bytes"
	"time"
)

const (
	// A packet that is further than suspectJump from the one before it is compared
	// with the packets that follow.
	suspectJump = 100 * time.Millisecond
	// A program that reads several interfaces writes their packets in bursts, which
	// are out of order by up to interfaceDisorder.
	interfaceDisorder = 2 * time.Second
	// A first or last packet that is further than this from all others has a wrong time.
	lonelyJump = 7 * 24 * time.Hour
	// lookAhead is how many packets are read to judge a jump.
	lookAhead = 16
)

// timeline reads the packets of a file and repairs their times, so that later stages
// can trust them. A packet with a wild time gets that of its neighbour. After a
// step of the clock, all times are moved so that they go on from before the step.
type timeline struct {
	file *file
	// offset is added to every time in the file.
	offset time.Duration
	// aligned is set if part of offset puts the file on another file's clock.
	aligned bool
	// latest is the highest time handed out.
	latest  Time
	started bool

	latestInterface int32
	interleaved     bool // the file has packets of several interfaces
	history         tcpHistory

	// ahead has the packets that were read to judge a jump, with the file's own times.
	ahead []Packet
	// aheadErr is what ended that reading. It is returned after those packets.
	aheadErr error

	repairs clockRepairs
}

// next fills p with the next packet, which is valid until the next call.
func (t *timeline) next(p *Packet) error {
	err := t.take(p)
	if err != nil {
		return err
	}
	captured := p.Time
	p.Time = p.Time.Add(t.offset)
	p.Moved = p.Moved || t.aligned

	jump := p.Time.Sub(t.latest)
	if t.started && p.Interface != t.latestInterface {
		t.interleaved = true
	}
	switch {
	case !t.started:
		t.judgeFirst(p)
		t.started = true
		t.latest = p.Time
	case jump > t.tolerance():
		t.judgeForwardJump(p)
	case jump < -t.tolerance():
		t.judgeBackwardJump(p)
	}
	p.repairedFrom(captured)
	t.latest = max(t.latest, p.Time)
	t.latestInterface = p.Interface
	return nil
}

func (t *timeline) tolerance() time.Duration {
	if t.interleaved {
		return interfaceDisorder
	}
	return suspectJump
}

func (t *timeline) take(p *Packet) error {
	if len(t.ahead) > 0 {
		*p = t.ahead[0]
		t.ahead = t.ahead[1:]
		return nil
	}
	if t.aheadErr != nil {
		return t.aheadErr
	}
	return t.file.next(p)
}

// following returns some packets that come after p. It does not wait for a pipe.
func (t *timeline) following(p *Packet) []Packet {
	for len(t.ahead) < lookAhead && t.aheadErr == nil {
		var next Packet
		found := t.file.takeBuffered(&next)
		if !found && !t.file.isPipe() {
			t.keepBytes(p)
			t.aheadErr = t.file.next(&next)
			found = t.aheadErr == nil
		}
		if !found {
			break
		}
		t.ahead = append(t.ahead, next)
	}
	packets := make([]Packet, len(t.ahead))
	for i, next := range t.ahead {
		packets[i] = next
		packets[i].Time = next.Time.Add(t.offset)
	}
	return packets
}

// keepBytes copies p and the packets ahead out of the buffer, which the next read reuses.
func (t *timeline) keepBytes(p *Packet) {
	p.Data = bytes.Clone(p.Data)
	for i := range t.ahead {
		t.ahead[i].Data = bytes.Clone(t.ahead[i].Data)
	}
}

// judgeFirst compares the first packet with the second, as there is none before it.
func (t *timeline) judgeFirst(p *Packet) {
	following := t.following(p)
	if len(following) < 2 {
		return
	}
	second := following[0]
	secondIsSound := following[1].Time.Sub(second.Time).Abs() < second.Time.Sub(p.Time).Abs()/2
	if !secondIsSound {
		return
	}
	var history tcpHistory
	history.remember(decodeAlone(p))
	jump := second.Time.Sub(p.Time)
	tooEarly := jump > lonelyJump || history.forwardStep(jump, following) > 0
	tooLate := jump < -interfaceDisorder
	if tooEarly || tooLate {
		t.replaceTime(p, second.Time)
	}
}

// judgeForwardJump tells a silence, which needs no repair, from a wild time and from a step.
func (t *timeline) judgeForwardJump(p *Packet) {
	jump := p.Time.Sub(t.latest)
	following := t.following(p)
	for _, next := range following {
		comesBack := next.Time.Sub(t.latest).Abs() < jump/2
		if comesBack && (next.Interface == p.Interface || jump > interfaceDisorder) {
			t.replaceTime(p, t.latest)
			return
		}
	}
	isLast := len(following) == 0 && t.aheadErr != nil
	if isLast && jump > lonelyJump {
		t.replaceTime(p, t.latest)
		return
	}
	step := t.history.forwardStep(jump, append([]Packet{*p}, following...))
	if step > 0 {
		t.undoStep(p, step)
	}
}

// judgeBackwardJump tells a wild time from a step.
func (t *timeline) judgeBackwardJump(p *Packet) {
	jump := p.Time.Sub(t.latest)
	if jump > -interfaceDisorder && t.history.repeats(decodeAlone(p)) {
		return
	}
	following := t.following(p)
	isWild := len(following) == 0
	for _, next := range following {
		// After a step the next packets are near this one, and after a wild time near the one before.
		if next.Time.Sub(t.latest).Abs() < next.Time.Sub(p.Time).Abs() {
			isWild = true
		}
	}
	if isWild {
		t.replaceTime(p, t.latest)
		return
	}
	t.undoStep(p, jump)
}

func (t *timeline) replaceTime(p *Packet, with Time) {
	t.repairs.wildPackets++
	p.Time = with
}

func (t *timeline) undoStep(p *Packet, step time.Duration) {
	t.repairs.addStep(step)
	t.offset -= step
	p.Time = p.Time.Add(-step)
}

// decodeAlone finds the segment in a packet, apart from the packets around it.
func decodeAlone(p *Packet) *Segment {
	s := &Segment{Packet: *p}
	var d decoder
	d.decode(s, &Stats{})
	return s
}
