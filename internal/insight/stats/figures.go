package stats

import "strings"

// Figure is something by which groups can be sorted, largest first.
type Figure struct {
	Name string
	// OnlyExchanges and OnlyMessages are set on a figure that just one kind of table has.
	OnlyExchanges, OnlyMessages bool

	rank func(*Group) int64
}

// figures lists them. The last, "name", sorts by the grouping fields.
var figures = []*Figure{
	{Name: "count", rank: func(g *Group) int64 { return g.Count }},
	{Name: "rate", rank: func(g *Group) int64 { return g.Count }},
	{Name: "bytes", rank: func(g *Group) int64 { return g.Bytes }},
	{Name: "errors", rank: func(g *Group) int64 { return g.Errors }},
	{Name: "unanswered", rank: func(g *Group) int64 { return g.Unanswered }},
	{Name: "p50", rank: func(g *Group) int64 { return int64(g.Latency.Percentile(50)) }},
	{Name: "p95", rank: func(g *Group) int64 { return int64(g.Latency.Percentile(95)) }},
	{Name: "p99", rank: func(g *Group) int64 { return int64(g.Latency.Percentile(99)) }},
	{Name: "max", rank: func(g *Group) int64 { return int64(g.Latency.Max) }},
	{Name: "held_p50", OnlyExchanges: true, rank: func(g *Group) int64 { return int64(g.Held.Percentile(50)) }},
	{Name: "held_max", OnlyExchanges: true, rank: func(g *Group) int64 { return int64(g.Held.Max) }},
	{Name: "wait_p50", OnlyMessages: true, rank: func(g *Group) int64 { return int64(g.Wait.Percentile(50)) }},
	{Name: "wait_max", OnlyMessages: true, rank: func(g *Group) int64 { return int64(g.Wait.Max) }},
	{Name: "commit_p50", OnlyMessages: true, rank: func(g *Group) int64 { return int64(g.Commit.Percentile(50)) }},
	{Name: "commit_max", OnlyMessages: true, rank: func(g *Group) int64 { return int64(g.Commit.Max) }},
	{Name: "byte_rate", rank: func(g *Group) int64 { return g.Bytes }},
	{Name: "peak_rate", rank: func(g *Group) int64 { return g.peaks.Count }},
	{Name: "peak_byte_rate", rank: func(g *Group) int64 { return g.peaks.Bytes }},
	{Name: "name", rank: func(*Group) int64 { return 0 }},
}

// FigureNames lists what FigureNamed takes.
func FigureNames() []string {
	var names []string
	for _, figure := range figures {
		names = append(names, figure.Name)
	}
	return names
}

// FigureNamed returns a figure by its name or by its key in JSON, or nil.
func FigureNamed(name string) *Figure {
	name = strings.TrimSuffix(strings.ToLower(name), "_ms")
	for _, figure := range figures {
		if figure.Name == name {
			return figure
		}
	}
	return nil
}
