package names

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"rmqsniff/capture"
)

var (
	client = netip.MustParseAddrPort("10.0.1.1:40000")
	broker = netip.MustParseAddrPort("10.0.0.21:10911")
)

func TestGivenNameBeatsRecordedNameBeatsRoute(t *testing.T) {
	var book Book
	var conn Conn
	expect := func(wantChange bool, server string) {
		t.Helper()
		changed := book.Refresh(&conn, client, broker)
		if changed != wantChange || conn.Server != server || conn.Client != "" {
			t.Errorf("got %+v, changed: %v; want the server %q", conn, changed, server)
		}
	}
	expect(false, "")
	book.LearnBroker(broker, "broker-a")
	expect(true, "broker-a")
	book.LearnBroker(broker, "broker-a")
	expect(false, "broker-a")
	book.Learn([]capture.Name{{Addr: broker.Addr(), Name: "recorded"}})
	expect(true, "recorded")
	err := book.readHosts(strings.NewReader("10.0.0.21 given"))
	if err != nil {
		t.Fatal(err)
	}
	expect(true, "given")
}

func TestRouteNamesOnlyTheBrokersPorts(t *testing.T) {
	var book Book
	book.LearnBroker(broker, "broker-a")
	for port, want := range map[uint16]string{10911: "broker-a", 10909: "broker-a", 9876: ""} {
		got := book.Name(netip.AddrPortFrom(broker.Addr(), port))
		if got != want {
			t.Errorf("port %d: got %q, want %q", port, got, want)
		}
	}
}

func TestHostsFileIsReadAsPeopleSaveIt(t *testing.T) {
	const plain = "# pods\r\n\r\nfe80::1%lo0 localhost\r\n10.0.1.1\tcheckout alias # note\r\n10.0.1.1 checkout\r\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00"
	for _, text := range []string{plain, "\ufeff" + plain, utf16, strings.ReplaceAll(plain, "\n", ""), "# \xb6\xa9\n10.0.1.1 checkout", "::ffff:10.0.1.1 checkout"} {
		var book Book
		err := book.readHosts(strings.NewReader(text))
		if err != nil || book.Name(client) != "checkout" {
			t.Errorf("%q: got %q and %v", text, book.Name(client), err)
		}
	}
}

func TestAddressWithSeveralNamesGetsNoneOfThem(t *testing.T) {
	var book Book
	err := book.readHosts(strings.NewReader("10.0.0.21 calico\n10.0.1.1 checkout\n10.0.0.21 broker-a-0\n10.9.9.9 a\n10.9.9.9 b\n"))
	if err != nil || book.Name(client) != "checkout" || book.Warnings() != nil {
		t.Fatalf("got %q, %q and %v", book.Name(client), book.Warnings(), err)
	}
	if got := book.Name(broker); got != "" {
		t.Errorf("the broker is called %q", got)
	}
	book.LearnBroker(broker, "broker-a")
	if got := book.Name(broker); got != "broker-a" {
		t.Errorf("after a route, the broker is called %q", got)
	}
	warnings := book.Warnings()
	if len(warnings) != 1 || !strings.Contains(warnings[0].String(), "10.0.0.21") || !strings.Contains(warnings[0].String(), "calico, broker-a-0") {
		t.Errorf("got %q", warnings)
	}
}

func TestOtherEncodingIsNamed(t *testing.T) {
	const gbk, latin1, unmarkedUTF16 = "10.0.1.1 \xb6\xa9\xb5\xa5\xb7\xfe\xce\xf1", "10.0.1.1 caf\xe9", "1\x000\x00.\x00"
	for _, text := range []string{gbk, "\ufeff" + gbk, latin1, unmarkedUTF16} {
		err := new(Book).readHosts(strings.NewReader(text))
		if err == nil || !strings.HasPrefix(err.Error(), "line 1 is not UTF-8") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestBadLineIsNamed(t *testing.T) {
	for _, line := range []string{"checkout 10.0.1.1", "10.0.1.1", "10.0.1.1:80 web", strings.Repeat("x", 1<<17)} {
		err := new(Book).readHosts(strings.NewReader("10.0.0.1 good\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%.20q: got %v", line, err)
		}
	}
}

func FuzzHostsFile(f *testing.F) {
	f.Add("10.0.1.1 checkout # note\n::1 localhost")
	f.Fuzz(func(t *testing.T, text string) {
		var book Book
		_ = book.readHosts(strings.NewReader(text)) // the lines before a bad one are checked too
		for addr, names := range book.given {
			name := names[0]
			if !addr.IsValid() || name == "" || strings.ContainsAny(name, " \t\n#") {
				t.Errorf("%v is named %q", addr, name)
			}
		}
	})
}

func TestJVMIsNamedByItsMainClassOrJarAlone(t *testing.T) {
	for commandLine, want := range map[string]string{
		"/jdk/bin/java -Xmx1g -Dpassword=secret -cp lib/* com.shop.Checkout secret": "com.shop.Checkout",
		"java --add-opens java.base/java.nio=ALL-UNNAMED Client produce":            "Client",
		"java -jar -Dkey=secret /app/orders.jar --password secret":                  "orders.jar",
		"java -p mods -m shop/com.shop.Main secret":                                 "shop/com.shop.Main",
		"java --module=shop/com.shop.Main secret":                                   "shop/com.shop.Main",
		"java @options secret":                                                      "java",
		"java -version":                                                             "java",
	} {
		got := programName("java", strings.Fields(commandLine))
		if got != want {
			t.Errorf("%s: got %q, want %q", commandLine, got, want)
		}
	}
	got := programName("python3", []string{"python3", "secret"})
	if got != "python3" {
		t.Errorf("got %q", got)
	}
}

func TestContainerIsFoundInItsCgroup(t *testing.T) {
	id := strings.Repeat("3f2a9c1b", 8)
	for cgroup, want := range map[string]string{
		"/docker/" + id: "3f2a9c1b3f2a",
		"/kubepods.slice/kubepods-pod1a_2b.slice/cri-containerd-" + id + ".scope": "3f2a9c1b3f2a",
		"/system.slice/rocketmq.service":                                          "",
	} {
		got := containerOf(cgroup)
		if got != want {
			t.Errorf("%s: got %q, want %q", cgroup, got, want)
		}
	}
}

func TestProcessArrivesWithoutBeingWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scans := make(chan map[socket]string, 1)
		scans <- nil
		var book Book
		book.watch(func() map[socket]string { return <-scans })
		defer book.Close()

		var conn Conn
		if book.Refresh(&conn, client, broker) {
			t.Errorf("before the scan: %+v", conn)
		}
		scans <- map[socket]string{{local: client, remote: broker}: "Checkout[7]"}
		synctest.Wait()
		if !book.Refresh(&conn, client, broker) || conn.Process != "Checkout[7]" || book.Warnings() != nil {
			t.Errorf("after the scan: %+v, warning %q", conn, book.Warnings())
		}

		other := netip.AddrPortFrom(client.Addr(), 40001)
		book.Refresh(&Conn{}, other, broker)
		scans <- map[socket]string{{local: other, remote: broker}: ""}
		synctest.Wait()
		if !strings.Contains(fmt.Sprint(book.Warnings()), hiddenProcesses.String()) {
			t.Errorf("for a hidden process the warning is %q", book.Warnings())
		}
	})
}

func TestOwnSocketIsFound(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("processes are looked up only on Linux")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dialled, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer dialled.Close()

	var book Book
	book.WatchProcesses()
	defer book.Close()
	var conn Conn
	book.Refresh(&conn, netip.MustParseAddrPort(dialled.LocalAddr().String()), netip.MustParseAddrPort(listener.Addr().String()))
	if !strings.HasPrefix(conn.Process, fmt.Sprintf("names.test[%d]", os.Getpid())) {
		t.Errorf("got %q", conn.Process)
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add("java -cp lib/* -jar /app/orders.jar secret")
	f.Add("java --module= @options -p")
	f.Fuzz(func(t *testing.T, commandLine string) {
		name := programName("java", strings.Fields(commandLine))
		if name != "java" && !strings.Contains(commandLine, name) {
			t.Errorf("%q is named %q", commandLine, name)
		}
	})
}
