package doctor

import (
	"net/netip"
	"slices"

	"rmqsniff/internal/insight/audit"
)

// Skip sets aside the findings of a rule, with their effects. If it has a Name, it does so only for those about that topic, group, client or address.
type Skip struct{ Rule, Name string }

func (s Skip) matches(f *Draft) bool {
	if s.Rule != f.Rule {
		return false
	}
	names := []string{f.Subject.Topic, f.Subject.Group, f.Subject.ClientID, f.Subject.Address}
	address, err := netip.ParseAddrPort(f.Subject.Address)
	if err == nil {
		names = append(names, address.Addr().String())
	}
	return s.Name == "" || slices.Contains(names, s.Name)
}

func (d *Doctor) isSkipped(f *Draft, causes map[*Draft]*Draft) bool {
	for ; f != nil; f = causes[f] {
		if slices.ContainsFunc(d.skips, func(s Skip) bool { return s.matches(f) }) {
			return true
		}
	}
	return false
}

// Alarming returns the broken rows that the model selects, without those that are often intended and those that only findings which are set aside tell of.
func (d *Doctor) Alarming() []audit.Row {
	rows := slices.DeleteFunc(d.audit.Broken(), func(row audit.Row) bool { return row.MayBeMeant() || !row.Evidence.IsSelected() })
	if len(d.skips) == 0 || len(rows) == 0 {
		return rows
	}
	drafts := d.examine().drafts
	causes := findCauses(drafts)
	skipped := slices.DeleteFunc(slices.Clone(drafts), func(f *Draft) bool { return !d.isSkipped(f, causes) })
	rows = nil
	for _, f := range drafts {
		coversIt := func(other *Draft) bool { return other == f || other.row == nil && other.accountsFor(f) }
		if f.row != nil && f.selected && f.Severity > Info && !slices.ContainsFunc(skipped, coversIt) {
			rows = append(rows, *f.row)
		}
	}
	return rows
}
