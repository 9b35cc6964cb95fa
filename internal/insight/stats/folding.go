package stats

import (
	"unsafe"

	"rmqsniff/internal/bounded"
)

// missed is the most that a group can have had before it was last folded. Ranked with that
// added, a heavy group that comes late is not folded again and again in favour of early ones.
type missed struct{ count, errors int64 }

func (g *Group) mostCount() int64 { return g.Count + g.missed.count }

func (g *Group) mostErrors() int64 {
	if g.Errors == 0 {
		return 0
	}
	return g.Errors + g.missed.errors
}

func (t *Groups) admit(g *Group) {
	g.Incomplete = t.folds > 0
	g.missed = t.missed
	t.byKey[g.id] = g
}

// charge brings the table's size up to date with that of g.
func (t *Groups) charge(g *Group) {
	const mapEntry = 64
	keys := len(g.Key)*int(unsafe.Sizeof(Key{})) + 2*len(g.id) + len(g.order)
	times := g.Latency.Footprint() + g.Held.Footprint() + g.Wait.Footprint() + g.Commit.Footprint()
	size := int(unsafe.Sizeof(*g)) + mapEntry + keys + times + g.peaks.footprint()
	t.bytes += size - g.size
	g.size = size
}

// makeRoom frees half of a full table. That leaves new groups time to show what they are worth.
func (t *Groups) makeRoom() {
	if t.bytes <= t.maxBytes {
		return
	}
	kept := t.mostValuable(t.maxBytes / 2)
	if t.other == nil {
		t.other = t.newOther()
	}
	for id, g := range t.byKey {
		if kept[g] {
			continue
		}
		delete(t.byKey, id)
		t.other.Merge(g)
		t.bytes -= g.size
		t.folds++
		t.missed.count = max(t.missed.count, g.mostCount())
		t.missed.errors = max(t.missed.errors, g.mostErrors())
		if t.Folded != nil {
			t.Folded(g)
		}
	}
}

// mostValuable picks the groups that fit in so many bytes: the worst in each way, and then the busiest.
func (t *Groups) mostValuable(room int) map[*Group]bool {
	ranks := []func(*Group) int64{
		(*Group).mostErrors,
		func(g *Group) int64 { return g.Unanswered },
		func(g *Group) int64 { return int64(g.Latency.Max) },
		func(g *Group) int64 { return g.Bytes },
	}
	if t.Keep != nil {
		ranks = append(ranks, t.Keep.rank)
	}
	kept := map[*Group]bool{}
	// keep adds the leaders by one rank until they have taken their share.
	keep := func(rank func(*Group) int64, share int) {
		for _, g := range t.ranked(rank) {
			if share <= 0 || rank(g) == 0 {
				return
			}
			if !kept[g] {
				kept[g] = true
				share -= g.size
				room -= g.size
			}
		}
	}
	share := room / (2 * len(ranks))
	for _, rank := range ranks {
		keep(rank, share)
	}
	keep((*Group).mostCount, room)
	return kept
}

// Shortage says how many groups were folded for lack of memory, if any were.
func (t *Groups) Shortage() (bounded.Shortage, bool) { return foldShortage(t.folds), t.folds > 0 }

func foldShortage(folds int64) bounded.Shortage {
	return bounded.Shortage{
		What:   "small groups",
		Count:  folds,
		Effect: "they count as other, and a group that began later may show too little (the totals are exact)",
	}
}
