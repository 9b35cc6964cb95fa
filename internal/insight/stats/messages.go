package stats

import (
	"rmqsniff/capture"
	"rmqsniff/internal/bounded"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/model"
	"rmqsniff/internal/record"
)

// delivery is a message that was counted in a group, and whose commit is awaited.
type delivery struct {
	at    capture.Time
	group *Group
}

// deliveryKey is the same on each hop, and for each time that one attempt is delivered.
func deliveryKey(move *model.Move) bounded.Key {
	return move.KeyIn(move.Delivery.Group).Int(int64(move.Delivery.Retries)).Int(move.Delivery.Offset)
}

// countMessages is Step for a Collector of messages. A send is counted when it has come to its end.
func (c *Collector) countMessages(step *model.Step) {
	r := step.Record
	switch {
	case step.Ends() && step.Request.Op.Action == record.Send:
		c.countSent(&step.Exchange)
	case r != nil && r.Type == record.Request && r.Op.Action == record.Send:
		c.periodOf(r.Time).open++
	case len(step.Moves) == 0 || r == nil || r.Op.Action == record.Send:
	case step.Moves[0].Carrier == nil:
		c.countFinished(step.Moves)
	case !step.Moves[0].Repeat:
		c.countCarried(r, step.Moves)
	}
}

func (c *Collector) countSent(e *model.Exchange) {
	c.leave(e)
	if e.Request.Repeats() {
		return
	}
	c.eachMessage(e.Request, e.Response, func(g *Group, s *field.Subject) {
		_, stored := e.Response.Placement(s.Index)
		if e.Response == nil {
			g.countOutcome(e.Request)
		} else if !stored && e.Response.Status == record.Error {
			g.Errors++
		}
	})
}

// countCarried takes the moves of the messages in a frame, which are in the messages' order.
func (c *Collector) countCarried(r *record.Record, moves []model.Move) {
	c.eachMessage(r, nil, func(g *Group, s *field.Subject) {
		wait, known := r.Wait(s.Message)
		if known {
			g.Wait.Add(wait)
		}
		for moves[0].Index < s.Index {
			moves = moves[1:]
		}
		if moves[0].Kind != model.Delivered || r.Group == "" {
			return
		}
		awaited := c.awaited.Touch(deliveryKey(&moves[0]))
		if awaited.group == nil { // the time counts from the first delivery
			*awaited = delivery{at: r.Time, group: g}
		}
	})
}

// countFinished counts in the commit's interval, as that of the delivery may have been reported.
func (c *Collector) countFinished(moves []model.Move) {
	for i := range moves {
		move := &moves[i]
		if move.Kind != model.Finished || c.awaited.Get(deliveryKey(move)) == nil {
			continue
		}
		d := c.awaited.Get(deliveryKey(move))
		c.periodOf(move.Record.Time).findLike(d.group).Commit.Add(max(0, move.Record.Time.Sub(d.at)))
		c.awaited.Delete(deliveryKey(move))
	}
}

// eachMessage counts those of r's messages that match, and then calls more with each one's group.
func (c *Collector) eachMessage(r, response *record.Record, more func(*Group, *field.Subject)) {
	period := c.periodOf(r.Time)
	c.subject.Record = r
	c.subject.Partner = response
	c.Filter.EachMessage(&c.subject, func(s *field.Subject) {
		g := period.find(s)
		body, _ := s.Message.Body() // one that does not decompress counts as it was sent
		period.count(g, r.Time, 1, int64(len(body)))
		age, known := record.Age(s.Message, r.Time)
		if known {
			g.Latency.Add(age)
		}
		more(g, s)
	})
}
