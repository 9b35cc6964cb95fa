package stats

import (
	"cmp"
	"slices"
	"strings"

	"rmqsniff/capture"
	"rmqsniff/internal/filter/field"
)

// Groups is a table of them. Set its exported fields before use.
type Groups struct {
	// Keep, if set, is a further figure by which a group is valuable.
	Keep *Figure
	// Folded, if set, is called with each group that is folded.
	Folded func(*Group)

	by              []*field.Field
	names           []*field.Field // for each of by, the field with its name, or nil
	byKey           map[string]*Group
	other           *Group // nil while every group has room
	key             []byte
	maxBytes, bytes int
	folds           int64
	peaks           peaks        // of all groups together
	start, end      capture.Time // of the interval, or 0
	missed          missed       // the most that a folded group had
}

// NewGroups returns an empty table. At maxBytes its least valuable groups are folded into "other", so that the totals stay exact.
func NewGroups(by []*field.Field, maxBytes int) *Groups {
	t := &Groups{maxBytes: maxBytes, by: by, byKey: map[string]*Group{}}
	for _, f := range by {
		t.names = append(t.names, f.NameField())
	}
	return t
}

// Add counts a whole exchange: a request, with its response as Partner if it has one.
func (t *Groups) Add(s *field.Subject) *Group {
	g := t.find(s)
	t.countRequest(g, s.Record)
	g.countOutcome(s.Record)
	if s.Partner != nil {
		t.countResponse(g, s.Partner)
	}
	return g
}

// find returns the subject's group, which it makes if there is none yet.
func (t *Groups) find(s *field.Subject) *Group {
	t.makeRoom()
	t.key = t.key[:0]
	for _, f := range t.by {
		t.key = appendKey(t.key, s, f)
		t.key = append(t.key, 0)
	}
	g := t.byKey[string(t.key)]
	if g == nil {
		g = newGroup(s, t.by)
		g.id = string(t.key)
		t.admit(g)
	}
	t.learnNames(g, s)
	t.charge(g)
	return g
}

// findLike returns the group with the same key as one that may be in another table.
func (t *Groups) findLike(model *Group) *Group {
	t.makeRoom()
	g := t.byKey[model.id]
	if g == nil {
		g = &Group{Key: model.Key, id: model.id, order: model.order}
		t.admit(g)
	}
	t.charge(g)
	return g
}

// learnNames asks each time, because a name may become known after its address.
func (t *Groups) learnNames(g *Group, s *field.Subject) {
	for i, name := range t.names {
		if name == nil || g.Key[i].Name != "" {
			continue
		}
		values := s.Shown(name)
		if len(values) > 0 {
			g.Key[i].Name = string(values[0].Text)
		}
	}
}

func (t *Groups) newOther() *Group {
	return &Group{Key: slices.Repeat([]Key{{Text: "other"}}, len(t.by)), Other: true}
}

// Sorted returns the groups, largest first by a figure. Unless top is 0, those
// after so many are folded into "other", which comes last.
func (t *Groups) Sorted(by *Figure, top int) []*Group {
	groups := t.ranked(by.rank)
	var rest []*Group
	if top > 0 && top < len(groups) {
		rest = slices.Clone(groups[top:])
		groups = groups[:top]
	}
	if t.other != nil {
		rest = append(rest, t.other)
	}
	if len(rest) == 0 {
		return groups
	}
	other := t.newOther()
	for _, g := range rest {
		other.Merge(g)
	}
	return append(groups, other)
}

// ranked returns the groups, highest rank first, and those of one rank in the order of their keys.
func (t *Groups) ranked(rank func(*Group) int64) []*Group {
	type entry struct {
		group *Group
		rank  int64
	}
	entries := make([]entry, 0, len(t.byKey))
	for _, g := range t.byKey {
		entries = append(entries, entry{group: g, rank: rank(g)})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.rank != b.rank {
			return cmp.Compare(b.rank, a.rank)
		}
		return strings.Compare(a.group.order, b.group.order)
	})
	groups := make([]*Group, len(entries))
	for i := range entries {
		groups[i] = entries[i].group
	}
	return groups
}
