package query

import (
	"cmp"
	"slices"
	"time"

	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

// maxGroupsOfConn is how many groups are listed for one connection.
const maxGroupsOfConn = 8

// Connection is a connection, with the figures of its exchanges that match the filter.
type Connection struct {
	*record.Conn
	// Release is the client's version of RocketMQ.
	Release                      string
	Groups                       []string
	Requests, Errors, Unanswered int64
	Slowest                      time.Duration
	// Failure says why it never carried a frame, if a record says so.
	Failure string
	// Unreached says that the failure was to connect.
	Unreached bool

	produces, consumes, asksRoutes, registers bool
}

// Role says what the client is, as far as its requests show.
func (c *Connection) Role() prose.Text {
	var role prose.Text
	addIf := func(has bool, name prose.Format) {
		switch {
		case !has:
		case role.IsEmpty():
			role = prose.Textf("%s", name)
		default:
			role = prose.Textf("%s+%s", role, name)
		}
	}
	addIf(c.produces, "producer")
	addIf(c.consumes, "consumer")
	addIf(c.registers, "broker")
	addIf(c.asksRoutes && role.IsEmpty(), "{#role}routes")
	return role
}

func (c *Connection) add(s *field.Subject) {
	c.Conn = s.Conn
	c.noteFailure(s.Record)
	c.noteRole(s.Op.Action)
	c.noteGroup(s.Group)

	if s.IsRequest() {
		c.Requests++
	}
	if s.IsRequest() && s.FromClient && c.Release == "" {
		c.Release = s.Release()
	}
	if s.Outcome == record.Unanswered {
		c.Unanswered++
	}
	last := LastOf(s)
	if last.Status == record.Error {
		c.Errors++
	}
	if !s.Poll {
		elapsed, _ := last.Elapsed()
		c.Slowest = max(c.Slowest, elapsed)
	}
}

func (c *Connection) noteFailure(r *record.Record) {
	switch {
	case r.Type.IsFailedConnect():
		c.Failure = r.Type.String()
		c.Unreached = true
	case r.Type == record.TLS, r.Type == record.Probe:
		c.Failure = r.Type.String()
	case r.Type == record.Foreign:
		c.Failure = r.Detail
	}
}

func (c *Connection) noteRole(action record.Action) {
	switch action {
	case record.Send:
		c.produces = true
	case record.Pull, record.Pop, record.Notify, record.ListMembers:
		c.consumes = true
	case record.QueryRoute:
		c.asksRoutes = true
	case record.RegisterBroker:
		c.registers = true
	}
}

func (c *Connection) noteGroup(group string) {
	isNew := group != "" && !slices.Contains(c.Groups, group)
	if isNew && len(c.Groups) < maxGroupsOfConn && !record.IsSystemGroup(group) {
		c.Groups = append(c.Groups, group)
	}
}

// Connections starts to list the connections in the order of their numbers, and keeps the list up to date.
func (s *Session) Connections(scope Scope) *Job[[]Connection] {
	return repeat(s, scope, func(int64) pass[[]Connection] {
		found := connectionsByNumber{}
		return pass[[]Connection]{
			visit:  s.newMatcher(scope.Filter, Exchanges).visitor(found.add),
			result: found.sorted,
		}
	})
}

type connectionsByNumber map[int64]*Connection

func (found connectionsByNumber) add(_ Key, s *field.Subject) {
	c := found[s.Conn.Number]
	if c == nil {
		c = &Connection{}
		found[s.Conn.Number] = c
	}
	c.add(s)
}

func (found connectionsByNumber) sorted() []Connection {
	list := make([]Connection, 0, len(found))
	for _, c := range found {
		list = append(list, *c)
	}
	slices.SortFunc(list, func(a, b Connection) int { return cmp.Compare(a.Number, b.Number) })
	return list
}
