package recent

import (
	"slices"
	"testing"
	"time"

	"rmqsniff/capture"
)

const start = capture.Time(1e18)

// tableOf returns a table with room for that many entries.
func tableOf(room int) (*Clock, *Table[int, int]) {
	clock := &Clock{}
	clock.Advance(start)
	table := TableIn[int, int](NewPool(clock, 0, "some are missing"), "numbers", time.Hour)
	table.pool.Resize(room * table.entryCost)
	return clock, table
}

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
	if table.Expired != 1 || len(clock.Shortages()) != 0 || table.pool.used != 2*table.entryCost {
		t.Errorf("%d expired, %d bytes are used, and the shortages are %v", table.Expired, table.pool.used, clock.Shortages())
	}
}

func TestOneTableCannotStarveAnother(t *testing.T) {
	_, flooded := tableOf(10 * reserveShare)
	other := TableIn[int, int](flooded.pool, "others", time.Hour)
	for key := range 20 * reserveShare {
		flooded.Touch(key)
	}
	for key := range 100 {
		other.Touch(key)
	}
	if other.Len() != 10 {
		t.Errorf("the second table holds %d entries, want its reserve of 10", other.Len())
	}
}

func TestWindowKeepsTheLatest(t *testing.T) {
	clock := &Clock{}
	clock.Advance(start)
	window := WindowIn[int](NewPool(clock, 10*bytesPerWindowEntry, "some are missing"), "messages", time.Minute)
	for i := range 35 {
		window.Put(Key(i), i)
	}
	_, hasOld := window.Get(19)
	value, hasRecent := window.Get(20)
	if hasOld || !hasRecent || value != 20 || clock.Shortages()[0].Count != 20 {
		t.Errorf("has 19: %t; has 20: %t; shortages: %v", hasOld, hasRecent, clock.Shortages())
	}
	clock.Advance(start.Add(2 * time.Minute))
	clock.Advance(start.Add(4 * time.Minute))
	_, kept := window.Get(34)
	if kept {
		t.Error("an entry outlived two lives")
	}
}
