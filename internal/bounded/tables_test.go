package bounded

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"rmqsniff/capture"
)

const start = capture.Time(1e18)

func expectKeys(t *testing.T, table *Table[int, int], want ...int) {
	t.Helper()
	var got []int
	for key := range table.All() {
		got = append(got, key)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the table holds %v, want %v", got, want)
	}
}

func TestFullTableKeepsWhatItHasAndCountsTheRest(t *testing.T) {
	clock, table := tableOf(3)
	for range 4 {
		for key := range 5 {
			*table.Touch(key)++
		}
		clock.Advance(clock.Now.Add(30 * time.Second))
	}
	expectKeys(t, table, 0, 1, 2)
	shortages := clock.Shortages()
	if *table.Get(0) != 4 || len(shortages) != 1 || shortages[0].Count != 8 {
		t.Errorf("key 0 was counted %d times, with the shortages %v", *table.Get(0), shortages)
	}
}

func TestStaleEntryMakesRoom(t *testing.T) {
	clock, table := tableOf(2)
	table.Touch(1)
	table.Touch(2)
	clock.Advance(start.Add(2 * staleAfter))
	table.Touch(1)
	table.Touch(3)
	expectKeys(t, table, 1, 3)
}

func TestUrgentEntryReplacesOnlyACheapOne(t *testing.T) {
	clock, table := tableOf(3)
	table.Cheap = func(value *int) bool { return *value == 0 }
	*table.Touch(1) = 1
	table.Touch(2)
	*table.Touch(3) = 1
	clock.Advance(start.Add(time.Second))
	*table.Admit(4, Urgent) = 1
	if table.Admit(5, Urgent) != nil {
		t.Error("a valuable entry was dropped")
	}
	expectKeys(t, table, 1, 3, 4)
}

func TestEntryExpiresUnlessItIsTouchedOrNeeded(t *testing.T) {
	clock, table := tableOf(10)
	table.Needed = func(value *int) bool { return *value == 1 }
	table.Touch(1)
	table.Touch(2)
	*table.Touch(3) = 1
	clock.Advance(start.Add(40 * time.Minute))
	table.Touch(1)
	clock.Advance(start.Add(80 * time.Minute))
	expectKeys(t, table, 1, 3)
	if len(clock.Shortages()) != 0 || table.shelf.share.Held() != 2*table.entryCost {
		t.Errorf("%d bytes are used, and the shortages are %v", table.shelf.share.Held(), clock.Shortages())
	}
}

func TestOneTableCannotStarveAnother(t *testing.T) {
	_, flooded := tableOf(10 * reservedPart)
	other := NewTable[int, int](flooded.shelf, "others", time.Hour)
	for key := range 20 * reservedPart {
		flooded.Touch(key)
	}
	for key := range 100 {
		other.Touch(key)
	}
	if other.Len() != 10 {
		t.Errorf("the second table holds %d entries, want its reserve of 10", other.Len())
	}
}

func shelfOf(bytes int) (*Clock, *Shelf) {
	clock := &Clock{}
	clock.Advance(start)
	share := NewPool(Default).Share(Whole)
	share.most = bytes
	return clock, NewShelf(clock, share, "some are missing")
}

// tableOf returns a table with room for that many entries.
func tableOf(room int) (*Clock, *Table[int, int]) {
	clock, shelf := shelfOf(0)
	table := NewTable[int, int](shelf, "numbers", time.Hour)
	shelf.share.most = room * table.entryCost
	return clock, table
}

func TestWindowIsShortOnlyOfWhatItStillNeeded(t *testing.T) {
	for pause, wantShort := range map[time.Duration]bool{time.Millisecond: true, 100 * time.Millisecond: false} {
		clock, shelf := shelfOf(100_000)
		window := NewWindow[int](shelf, "messages", time.Minute, time.Hour)
		for i := range 10_000 {
			window.Put(Key(i), i)
			clock.Advance(clock.Now.Add(pause))
		}
		_, hasFirst := window.Get(0)
		latest, _ := window.Get(9_999)
		if hasFirst || latest != 9_999 || shelf.share.IsOverdrawn() || len(clock.Shortages()) > 0 != wantShort {
			t.Errorf("every %s: has the first: %t; the latest is %d; shortages: %v", pause, hasFirst, latest, clock.Shortages())
		}
		clock.Advance(clock.Now.Add(2 * time.Hour))
		if len(window.entries) > 0 || shelf.share.Held() != 0 {
			t.Errorf("%d entries in %d bytes outlived the window's life", len(window.entries), shelf.share.Held())
		}
	}
}

func TestSharesTogetherStayWithinThePool(t *testing.T) {
	pool := NewPool(1000)
	first, second, third := pool.Share(50), pool.Share(50), pool.Share(40)
	if !first.Take(500) || first.Take(1) {
		t.Errorf("the first share holds %d bytes, and may hold 500", first.Held())
	}
	if second.Take(301) || !second.Take(300) {
		t.Errorf("the second share holds %d bytes, and 300 were left", second.Held())
	}
	if third.Limit() != 400/guaranteedPart {
		t.Errorf("in a full pool the third share may hold %d bytes", third.Limit())
	}
	first.Set(100)
	if third.Limit() != 400 {
		t.Errorf("with room in the pool the third share may hold %d bytes", third.Limit())
	}
	runtime.KeepAlive([]*Share{first, second})
}

func TestCacheKeepsWhatIsUsed(t *testing.T) {
	cache := Cache[int, int]{Size: 4}
	for i := range 100 {
		cache.Put(i, i)
		cache.Get(0)
	}
	_, hasUsed := cache.Get(0)
	latest, _ := cache.Get(99)
	if !hasUsed || latest != 99 || len(cache.young)+len(cache.old) > 8 {
		t.Errorf("the cache holds %v and %v", cache.young, cache.old)
	}
}
