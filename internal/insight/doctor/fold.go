package doctor

// More than maxUnfolded findings of one kind are folded into one entry.
const maxUnfolded = 3

// Entry is a finding, and the others of its kind if there are too many to show one by one.
type Entry struct {
	Finding
	Alike []Finding
}

// Fold gathers the findings that have the same rule, severity and variant. The one with the highest count stands for them.
func Fold(findings []Finding) []Entry {
	type kind struct {
		rule     string
		variant  Variant
		severity Severity
	}
	kindOf := func(f *Finding) kind { return kind{rule: f.Rule, variant: f.Variant, severity: f.Severity} }
	sizes := map[kind]int{}
	for i := range findings {
		sizes[kindOf(&findings[i])]++
	}
	var entries []Entry
	places := map[kind]int{}
	for _, f := range findings {
		place, begun := places[kindOf(&f)]
		if !begun || sizes[kindOf(&f)] <= maxUnfolded {
			places[kindOf(&f)] = len(entries)
			entries = append(entries, Entry{Finding: f})
			continue
		}
		entry := &entries[place]
		if f.Count > entry.Count {
			f, entry.Finding = entry.Finding, f
		}
		entry.Alike = append(entry.Alike, f)
	}
	return entries
}
