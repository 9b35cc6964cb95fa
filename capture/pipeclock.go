package capture

import "time"

const (
	pipeTick = 250 * time.Millisecond
	// pipeLag is how long a packet may take from the remote tcpdump to us.
	pipeLag = 2 * time.Second
	// A pipe whose packets are older than pipeFresh is replaying a file, and its pauses mean nothing.
	pipeFresh = 10 * time.Second
)

// pipeClock lets capture time pass on a pipe that carries live traffic and has gone silent.
type pipeClock struct {
	latest  Time
	arrived time.Time
	isLive  bool
	stats   Stats
}

func (c *pipeClock) saw(b *Batch) {
	c.stats = b.Stats
	if len(b.Segments) == 0 {
		return
	}
	c.latest = b.Segments[len(b.Segments)-1].Time
	c.arrived = time.Now()
	c.isLive = c.arrived.Sub(c.latest.Std()).Abs() <= pipeFresh
}

// tick returns a batch without packets, or nil if it is too soon for one. It tells the time only
// on a live pipe. On any pipe, it lets a reader finish what it has put off, such as drawing a table.
func (c *pipeClock) tick() *Batch {
	silence := time.Since(c.arrived)
	if c.arrived.IsZero() || silence < pipeLag {
		return nil
	}
	b := &Batch{Idle: true, Stats: c.stats}
	if c.isLive {
		b.Now = c.latest.Add(silence - pipeLag)
	}
	return b
}
