package bpfilter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

var samples = map[string]packet{
	"send":   {6, "10.0.0.1:40000", "10.0.1.2:10911", plain},
	"reply":  {6, "10.0.1.2:10911", "10.0.0.1:40000", plain},
	"route":  {6, "10.0.0.1:40001", "192.168.7.9:9876", extended},
	"dns":    {17, "10.0.0.1:53", "10.0.0.2:53", plain},
	"ping":   {1, "172.16.0.1:9876", "10.0.1.2:10911", plain},
	"head":   {6, "172.16.0.1:5", "172.16.0.2:10911", firstFragment},
	"tail":   {6, "172.16.0.1:5", "172.16.0.2:10911", laterFragment},
	"send6":  {6, "[fd00::1]:40000", "[fd00:0:0:1::2]:10911", plain},
	"head6":  {6, "[fd00::1]:40000", "[fd00::3]:10911", firstFragment},
	"dns6":   {17, "[::1]:53", "[::1]:54", plain},
	"jumbo6": {6, "[fd00::4]:40000", "[fd00::3]:10911", extended},
}

var selections = []struct{ expr, want string }{
	{" ", "dns dns6 head head6 jumbo6 ping reply route send send6 tail"},
	{"tcp", "head head6 reply route send send6 tail"},
	{"udp", "dns dns6"},
	{"ip", "dns head ping reply route send tail"},
	{"ip6", "dns6 head6 jumbo6 send6"},
	{"port 10911", "head reply send send6"},
	{"tcp dst port 9876", "route"},
	{"udp port 10911", ""},
	{"src port 10911", "reply"},
	{"src and dst port 53", "dns"},
	{"src and dst port 53 or 54", "dns"},
	{"dst or src port 54", "dns6"},
	{"portrange 9876-10911", "head reply route send send6"},
	{"portrange 9877-10910", ""},
	{"dst portrange 54-53", "dns dns6"},
	{"host 10.0.1.2", "ping reply send"},
	{"src 10.0.1.2", "reply"},
	{"ip6 dst host fd00::3", "head6 jumbo6"},
	{"src and dst net 10.0.0.0/24", "dns"},
	{"net 192.168.0.0 mask 255.255.0.0", "route"},
	{"dst net 10.0.0.2 mask 255.0.0.255", "dns ping send"},
	{"dst net fd00::/64", "head6 jumbo6"},
	{"dst net fd00::/63", "head6 jumbo6 send6"},
	{"net ::/0", "dns6 head6 jumbo6 send6"},
	{"port 9876 or 10911", "head reply route send send6"},
	{"tcp dst port 9876 or 53 or 40000", "reply route"},
	{"src port 10911 or dst port 9876", "reply route"},
	{"udp port 54 or tcp port 9876", "dns6 route"},
	{"port (53 or 9876) and ip", "dns route"},
	{"port 10911 and not 40000", "head"},
	{"udp and not port 54 or 9876", "dns route"},
	{"port 54 or (host 192.168.7.9) or 5", "dns6 head route"},
	{"host 10.0.0.1 and not (10.0.1.2 or 10.0.0.2)", "route"},
	{"udp or tcp and ip6", "dns6 head6 send6"},
	{"udp or (tcp and ip6)", "dns dns6 head6 send6"},
	{"!tcp&&!(udp||ip6)", "ping"},
	{"not not udp", "dns dns6"},
}

func TestSelectsPackets(t *testing.T) {
	for _, tc := range selections {
		matches := matcher(t, tc.expr)
		var got []string
		for _, name := range slices.Sorted(maps.Keys(samples)) {
			if matches(samples[name].bytes()) {
				got = append(got, name)
			}
		}
		if got := strings.Join(got, " "); got != tc.want {
			t.Errorf("%q selects %q, want %q", tc.expr, got, tc.want)
		}
	}
}

// list joins format, applied to 1 through n, with "or".
func list(format string, n int) string {
	terms := make([]string, n)
	for i := range terms {
		terms[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(terms, " or ")
}

// Port lists grow by one instruction at a time, so the jumps over them take
// every length around the 255 that a conditional jump can span.
func TestLongJumpsLandOnTheirTargets(t *testing.T) {
	for n := 235; n <= 275; n++ {
		matches := matcher(t, "not udp and ("+list("dst port %d", n)+") and not host 10.0.0.9")
		for port := 0; port <= n+1; port++ {
			dst := fmt.Sprintf("10.0.0.2:%d", port)
			if got, want := matches(packet{6, "10.0.0.1:1", dst, plain}.bytes()), port >= 1 && port <= n; got != want {
				t.Fatalf("list of %d ports: port %d matches = %v, want %v", n, port, got, want)
			}
			if matches(packet{17, "10.0.0.1:1", dst, plain}.bytes()) || matches(packet{6, "10.0.0.9:1", dst, plain}.bytes()) {
				t.Fatalf("list of %d ports: an excluded packet to port %d matches", n, port)
			}
		}
	}
}

var refusals = []struct{ expr, want string }{
	{"host broker-a.invalid", `column 6: expected a full IP address (names are never resolved), found "broker-a.invalid"`},
	{"host fe80::1%eth0", "expected a full IP address"},
	{"net 10.1", "expected a full IP address"},
	{"port http", "expected a decimal port"},
	{"port 65536", "expected a decimal port"},
	{"port 010", "expected a decimal port"},
	{"port (tcp)", "expected a decimal port"},
	{"port", "but the expression ends"},
	{"portrange 1-", "expected a range"},
	{"net 10.0.0.1/8", "bits set outside its mask"},
	{"net 10.0.0.0/33", "prefix length from 0 to 32"},
	{"net 10.0.0.0 mask ffff::", "expected a mask"},
	{"host 10.0.0.0/8", `use "net"`},
	{"ip6 host 10.0.0.1", "not an ip6 address"},
	{"tcp host 10.0.0.1", "tcp cannot qualify host"},
	{"ip port 80", "ip cannot qualify port"},
	{"10911", "column 1: expected tcp, udp"},
	{"(port 1) or 2", "column 13: expected tcp, udp"},
	{"port 1 and tcp or 2", "column 19: expected tcp, udp"},
	{"tcp[13] & 2 != 0", `found "tcp[13]"`},
	{"vlan and tcp", `found "vlan"`},
	{"ip proto 6", `found "proto"`},
	{"tcp & udp", `found "&"`},
	{"tcp \x1b[2J", `found "\x1b[2J"`},
	{"(tcp", `expected ")"`},
	{"tcp)", `found ")"`},
	{"tcp and", "but the expression ends"},
	{strings.Repeat("(", 101) + "tcp" + strings.Repeat(")", 101), "nested more than 100 deep"},
	{strings.Repeat("!", 101) + "tcp", "nested more than 100 deep"},
	{list("host fd00::%d", 300), "the limit is 4,000"},
	{strings.Repeat("x", 65537), "longer than 65,536 bytes"},
}

func TestRefusesWithReasonAndHint(t *testing.T) {
	for _, tc := range refusals {
		_, err := Compile(tc.expr, 1500)
		if _, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%.40q: got error %v, want an *Error", tc.expr, err)
			continue
		}
		for _, want := range []string{tc.want, "tcpdump -U -w - EXPR | rmqsniff -r -"} {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: error %q lacks %q", tc.expr, err, want)
			}
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, tc := range slices.Concat(selections, refusals) {
		f.Add(tc.expr[:min(len(tc.expr), 256)])
	}
	f.Fuzz(func(t *testing.T, expr string) {
		if _, err := Compile(expr, 1500); err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("got error %v, want an *Error", err)
			}
			return
		}
		matches := matcher(t, expr)
		negation := "not (" + expr + ")"
		if _, err := Compile(negation, 1500); err != nil {
			return // blank, or at a limit
		}
		negationMatches := matcher(t, negation)
		for name, p := range samples {
			if data := p.bytes(); matches(data) == negationMatches(data) {
				t.Errorf("%q and its negation agree on %s", expr, name)
			}
		}
	})
}
