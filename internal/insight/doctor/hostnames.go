package doctor

import (
	"net/netip"
	"strings"
	"time"

	"rmqsniff/internal/insight/recent"
	"rmqsniff/internal/record"
)

// hostNames keeps the names that --names or the capture file gives to addresses.
type hostNames struct {
	byAddress *recent.Table[netip.Addr, string]
}

func watchHostNames(d *Doctor) {
	w := &d.hostNames
	w.byAddress = newTable[netip.Addr, string](d, "host names", 30*24*time.Hour)
	d.onOpening(func(r *record.Record) { w.learn(r.Conn) })
	d.onEnded(w.learn) // a file may have its names at the end
}

func (w *hostNames) learn(conn *record.Conn) {
	if conn.ClientName != "" {
		*w.byAddress.Touch(conn.Client.Addr()) = conn.ClientName
	}
	if conn.ServerName != "" {
		*w.byAddress.Touch(conn.Server.Addr()) = conn.ServerName
	}
}

func (w *hostNames) all() map[netip.Addr]string {
	all := map[netip.Addr]string{}
	for address, name := range w.byAddress.All() {
		all[address] = *name
	}
	return all
}

// explain adds a sentence with the names of the hosts in a summary, unless it has them.
func (w *hostNames) explain(f *draft) {
	if w.byAddress.Len() == 0 {
		return
	}
	var known names
	for _, word := range strings.FieldsFunc(f.Summary, func(c rune) bool { return strings.ContainsRune(" ,()@", c) }) {
		address := addressIn(strings.TrimRight(word, ".:"))
		name := w.byAddress.Get(address)
		if name != nil && !strings.Contains(f.Summary, *name) {
			known.add(address.String() + " is " + *name)
		}
	}
	if !known.isEmpty() {
		f.say("%s.", known)
	}
}

// addressIn reads an address with or without a port. Its result is not valid for any other word.
func addressIn(word string) netip.Addr {
	withPort, err := netip.ParseAddrPort(word)
	if err == nil {
		return withPort.Addr()
	}
	address, _ := netip.ParseAddr(word)
	return address
}
