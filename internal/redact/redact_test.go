package redact

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/model"
	"rmqsniff/internal/pipeline"
	"rmqsniff/internal/protocol/tls"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// outcome is a Result with the pseudonym of each original.
type outcome struct {
	Result
	Pseudonyms map[string]string
}

func redacted(t testing.TB, input capture.Input) ([]byte, outcome) {
	t.Helper()
	return redactedWith(t, input, nil)
}

func redactedWith(t testing.TB, input capture.Input, keys *tls.KeyFile) ([]byte, outcome) {
	t.Helper()
	listed, err := NewMap()
	clitest.Check(t, err)
	defer listed.Close()
	var file, lines bytes.Buffer
	w := capture.NewWriter(&file, capture.Pcapng)
	result, err := Run(t.Context(), wiretest.Open(t, input), w, Options{Keys: keys, Map: listed})
	clitest.Check(t, errors.Join(err, result.SourceErr, w.Finish(), listed.Write(&lines)))
	pseudonyms := map[string]string{}
	for line := range strings.Lines(lines.String()) {
		pseudonym, original, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		pseudonyms[original] = pseudonym
	}
	return file.Bytes(), outcome{Result: result, Pseudonyms: pseudonyms}
}

func inputOf(file []byte) capture.Input {
	return capture.Input{Name: "redacted", Reader: bytes.NewReader(file)}
}

// shape is what must be the same before and after.
func shape(t *testing.T, input capture.Input) (lines []string) {
	for _, r := range recordtest.Records(t, input) {
		line := fmt.Sprintln(r.Time, r.Type, r.Code, r.Status, r.Length, r.Size, r.QueueID, r.Conn.Server.Port(), len(r.Messages()))
		if r.Request != nil {
			line += fmt.Sprintln(r.Request.Number, r.Request.Acked, r.Request.Retransmissions)
		}
		lines = append(lines, line)
	}
	return lines
}

func expectSameShape(t *testing.T, original capture.Input, file []byte) {
	t.Helper()
	want := shape(t, original)
	got := shape(t, inputOf(file))
	if len(got) != len(want) {
		t.Fatalf("%d records became %d", len(want), len(got))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("record %d was %s and is %s", i+1, want[i], got[i])
		}
	}
}

func findings(t *testing.T, input capture.Input) (found []string) {
	m := model.New(model.Options{})
	d := doctor.New(m, rules.All(), doctor.Options{})
	recordtest.Run(t, input, m)
	for _, f := range d.Findings() {
		found = append(found, fmt.Sprint(f.Rule, f.Severity, f.Count, f.Evidence))
	}
	slices.Sort(found)
	return found
}

func TestSamplesKeepTheirShapeAndFindingsAndLoseTheirNames(t *testing.T) {
	paths := []string{wiretest.Sample("pop"), wiretest.Sample("grpc/proxy")}
	if !testing.Short() {
		paths = slices.Concat(paths[1:], glob(t, "../../samples"), glob(t, "../protocol/grpc/testdata"), glob(t, "testdata"))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			original := capture.Input{Name: path}
			file, _ := redacted(t, original)
			expectSameShape(t, original, file)
			want := findings(t, original)
			got := findings(t, inputOf(file))
			if !slices.Equal(got, want) {
				t.Errorf("the findings %v became %v", want, got)
			}
			namesAfter := privateNames(t, inputOf(file)) // HTTP/2 compresses some
			for name := range privateNames(t, original) {
				if bytes.Contains(file, []byte(name)) || namesAfter[name] {
					t.Errorf("%s is still there", name)
				}
			}
		})
	}
}

func glob(t *testing.T, folder string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.pcap.gz"))
	if len(paths) == 0 {
		t.Fatalf("%s has no captures", folder)
	}
	return paths
}

// privateNames returns some of a capture's names that are too long to occur by chance.
func privateNames(t *testing.T, input capture.Input) map[string]bool {
	own := regexp.MustCompile(`[A-Z]{3}|^rmq_sys|^Default|^Benchmark`)
	names := map[string]bool{}
	for _, r := range recordtest.Records(t, input) {
		for _, name := range []string{r.Topic, r.Group, r.ClientID, r.Broker} {
			if len(name) >= 7 && !own.MatchString(name) {
				names[name] = true
			}
		}
		for _, m := range r.Messages() {
			if len(m.ID()) > 0 && len(names) < 100 {
				names[string(m.ID())] = true
			}
		}
	}
	return names
}

func TestANameHasOnePseudonymWhereverItStands(t *testing.T) {
	const offsetID = "0A14001500002A9F0000000000003F54" // 10.20.0.21:10911
	c := wiretest.New()
	conn := c.Dial("10.20.1.1:40000", "10.20.0.21:10911")
	conn.Client.Send(wiretest.Request(codec.PullMessage, 1, "topic", "%RETRY%billing_orders", "consumerGroup", "billing"))
	conn.Server.Send(wiretest.WithBody(wiretest.Response(codec.Success, 1), wiretest.Stored(wiretest.Message{
		Topic:      "orders",
		StoreHost:  "10.20.0.21:10911",
		Properties: wiretest.Properties("ORIGIN_MESSAGE_ID", offsetID, "REPLY_TO_CLIENT", "10.20.1.1@77"),
	})))
	conn.Client.Send(wiretest.Request(codec.GetConsumerListByGroup, 2))
	conn.Server.Send(wiretest.WithRemark(wiretest.Response(codec.SystemError, 2), "no consumer for this group, billing"))

	file, result := redacted(t, c.Input())
	records := recordtest.Records(t, inputOf(file))
	group := result.Pseudonyms["billing"]
	topic := result.Pseudonyms["orders"]
	message := records[1].Messages()[0]
	ends := records[0].Conn
	id, _ := codec.ParseOffsetID(message.Properties.Get("ORIGIN_MESSAGE_ID"))
	clientHost, _, _ := strings.Cut(string(message.Properties.Get("REPLY_TO_CLIENT")), "@")
	for _, pair := range [][2]string{
		{records[0].Group, group},
		{records[0].Topic, "%RETRY%" + group + "_" + topic},
		{string(message.Topic), topic},
		{string(records[3].Remark()), "no consumer for this group, " + group},
		{ends.Server.String(), result.Pseudonyms["10.20.0.21"] + ":10911"},
		{message.StoreHost.String(), ends.Server.String()},
		{fmt.Sprint(id.Host, " ", id.Offset), fmt.Sprint(ends.Server, " ", 0x3f54)},
		{clientHost, ends.Client.Addr().String()},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
	if !message.CRCOK() {
		t.Error("the checksum does not suit the blank body")
	}
	_, again := redacted(t, c.Input())
	if again.Pseudonyms["billing"] == group {
		t.Error("two runs used the same key")
	}
}

func TestDifferentNamesAndAddressesNeverShareAPseudonym(t *testing.T) {
	p := newPseudonyms()
	originals := map[string]string{}
	try := func(original string) {
		text := []byte(original)
		p.clientID(text)
		earlier, taken := originals[string(text)]
		if taken {
			t.Fatalf("%s and %s both became %s", earlier, original, text)
		}
		originals[string(text)] = original
	}
	for n := range 256 {
		try(fmt.Sprint(n))
		try(fmt.Sprintf("%c%d", 'a'+n%26, n/26))
		try(fmt.Sprintf("%d.1.1.1", n))
		try(fmt.Sprintf("172.%d.1.2", n))
		try(fmt.Sprintf("fd00::%x:1@", n+1))
	}
}

func TestAnAddressKeepsTheWayInWhichItIsWritten(t *testing.T) {
	p := newPseudonyms()
	want := netip.AddrPortFrom(p.address(netip.MustParseAddr("fd00:a::21")), 9876)
	for _, form := range []string{"fd00:a::21:9876", "fd00:a:0:0:0:0:0:21:9876", "FD00:000A::0021:9876"} {
		text := []byte(form)
		p.hosts(text)
		got, _ := codec.ParseAddress(string(text))
		if got != want || string(text) == form {
			t.Errorf("%s became %s, want %s", form, text, want)
		}
	}
}

func TestRemarksKeepTheirFigures(t *testing.T) {
	for _, remark := range []string{
		"[TIMEOUT_CLEAN_QUEUE]broker busy, start flow control for a while, period in queue: 205ms, size of queue: 8",
		"the broker's disk is full [CL:  0.91 CQ: -1,00 INDEX:  0.91], messages are put to the slave",
		" request type 9999 not supported",
	} {
		text := []byte(remark)
		newPseudonyms().remark(text, serverWording)
		if string(text) != remark {
			t.Errorf("%q became %q", remark, text)
		}
	}
}

func TestCutFramesStayCutAndDoNotBecomeMalformed(t *testing.T) {
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(6) {
		request := wiretest.Request(codec.SendMessageV2, i, "b", strings.Repeat(marker, 20*int(i%2)))
		request.Encoding = codec.Encoding(i / 3)
		conn.Client.Send(request)
		conn.Server.Send(wiretest.Response(codec.Success, i))
	}
	c.Snap(200)
	file, _ := redacted(t, c.Input())
	expectSameShape(t, c.Input(), file)
	expectNoMarkerIn(t, c)
}

func TestAValueThatWasCutDoesNotBecomeAName(t *testing.T) {
	c := recordtest.Conversation(wiretest.WithBody(wiretest.Request(codec.HeartBeat, 1), `{"clientID":"`+strings.Repeat(marker, 40)+`"}`))
	c.Snap(300)
	file, _ := redacted(t, c.Input())
	heartbeat := recordtest.Records(t, inputOf(file))[0]
	if heartbeat.Code != codec.HeartBeat || heartbeat.ClientID != "" {
		t.Errorf("the code is %d, and the client is %q", heartbeat.Code, heartbeat.ClientID)
	}
}

func TestConnectionsThroughProxiesAreStillRead(t *testing.T) {
	for name, said := range map[string][]string{
		"PROXY v1": {"PROXY TCP4 198.51.100.77 10.0.0.1 40000 10911\r\n"},
		"PROXY v2": {proxyV2 + "\x21\x11\x00\x18\xc6\x33\x64\x4d\x0a\x00\x00\x01\x9c\x40\x2a\x9f\x02\x00\x09" + marker},
		"CONNECT":  {"CONNECT " + marker + ":10911 HTTP/1.1\r\nProxy-Authorization: " + marker + "\r\n\r\n", "HTTP/1.1 200 " + marker + "\r\n\r\n"},
		"SOCKS5": {"\x05\x01\x02", "\x05\x02", "\x01\x09" + marker + "\x09" + marker, "\x01\x00",
			"\x05\x01\x00\x03\x09" + marker + "\x2a\x9f", "\x05\x00\x00\x01\xc6\x33\x64\x4d\x00\x01"},
	} {
		t.Run(name, func(t *testing.T) {
			c := wiretest.New()
			conn := c.Dial(wiretest.Client, wiretest.Broker)
			for i, text := range said {
				[]*wiretest.End{conn.Client, conn.Server}[i%2].Write([]byte(text))
			}
			conn.Client.Send(wiretest.Request(codec.HeartBeat, 1))
			conn.Server.Send(wiretest.Response(codec.Success, 1))
			file, _ := redacted(t, c.Input())
			expectSameShape(t, c.Input(), file)
			expectNoMarkerIn(t, c)
		})
	}
}

func TestOtherProtocolsKeepOnlyWhatIdentifiesThem(t *testing.T) {
	for _, start := range []string{"\x16\x03\x01\x00\x40\x01", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "GET /", "SSH-2.0-"} {
		c := wiretest.New()
		c.Dial(wiretest.Client, wiretest.Broker).Client.Write([]byte(start + strings.Repeat(marker, 7)))
		file, result := redacted(t, c.Input())
		expectNoMarkerIn(t, c)
		want := recordtest.Records(t, c.Input())[0].Conn.Protocol
		got := recordtest.Records(t, inputOf(file))[0].Conn.Protocol
		blanked := result.Blanked.OtherConnections + result.Blanked.TLSConnections
		if got != want || blanked != 1 {
			t.Errorf("%v became %v, and %d connections were blanked", want, got, blanked)
		}
	}
}

func TestReplicationKeepsItsOffsetsAndLosesItsData(t *testing.T) {
	c := wiretest.New()
	link := c.Dial(wiretest.Client, "10.0.0.21:10912")
	log := strings.Repeat(marker, 20)
	var headers [][]byte
	for i := range 3 {
		offset := binary.BigEndian.AppendUint64(nil, uint64(70_000+i*len(log)))
		link.Client.Write(offset)
		headers = append(headers, binary.BigEndian.AppendUint32(offset, uint32(len(log))))
		link.Server.Write(slices.Concat(headers[i], []byte(log)))
	}
	file, _ := redacted(t, c.Input())
	expectNoMarkerIn(t, c)
	for _, header := range headers {
		if !bytes.Contains(file, header) || bytes.Count(file, header[:int64Size]) != 2 {
			t.Errorf("the offset in %x is gone", header)
		}
	}
}

func TestFailedConnectionsAndHugeSegmentsStay(t *testing.T) {
	c := wiretest.New()
	failed := c.Join("10.0.1.9:40001", wiretest.Broker)
	failed.Syn()
	failed.Unreachable()
	c.MSS = 65480
	c.Dial(wiretest.Client, wiretest.Broker).Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1), make([]byte, 100_000)))
	file, _ := redacted(t, c.Input())
	expectSameShape(t, c.Input(), file)
	if recordtest.Records(t, inputOf(file))[0].Type != record.Unreachable {
		t.Error("the ICMP error is gone")
	}
}

func TestAReaderLearnsWhatWasBlankedFromEitherFormat(t *testing.T) {
	const getBrokerConfig = 26
	c := recordtest.Conversation(
		wiretest.Request(getBrokerConfig, 1),
		wiretest.WithBody(wiretest.Response(codec.Success, 1), "brokerRole=SLAVE\n"),
		wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 2), "a message"),
	)
	c.Dial("10.0.1.2:40000", wiretest.Broker).Client.Write([]byte("\x16\x03\x01\x00\x04\x01abc"))
	c.Dial("10.0.1.2:40001", "10.0.0.9:22").Client.Write([]byte("SSH-2.0-OpenSSH"))
	c.Dial("10.0.1.2:40002", "10.0.0.9:22").Client.Write([]byte("SSH-2.0-OpenSSH"))
	told := func(input capture.Input) record.Redaction {
		report, err := pipeline.Run(t.Context(), wiretest.Open(t, input), pipeline.Options{}, record.Sinks{})
		clitest.Check(t, err)
		return report.Redaction
	}
	if got := told(c.Input()); got != (record.Redaction{}) {
		t.Errorf("the original says %+v", got)
	}

	want := record.Redaction{Done: true, Frames: 1, TLSConnections: 1, OtherConnections: 2}
	for _, format := range []capture.Format{capture.Pcap, capture.Pcapng} {
		var file bytes.Buffer
		w := capture.NewWriter(&file, format)
		_, err := Run(t.Context(), c.Source(t), w, Options{})
		clitest.Check(t, errors.Join(err, w.Finish()))
		again, _ := redacted(t, inputOf(file.Bytes()))
		for _, got := range []record.Redaction{told(inputOf(file.Bytes())), told(inputOf(again))} {
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
}

func TestABatchWithWrongRecordSizesKeepsItsMessages(t *testing.T) {
	message := wiretest.Message{Body: []byte(marker), Properties: wiretest.Properties("KEYS", marker)}
	batch := wiretest.Batch(message, message)
	binary.BigEndian.PutUint32(batch, 3)
	c := recordtest.Conversation(wiretest.WithBody(wiretest.Request(codec.SendBatchMessage, 1, "m", "true"), batch))
	file, _ := redacted(t, c.Input())
	expectSameShape(t, c.Input(), file)
	expectNoMarkerIn(t, c)
}

func TestAnExcerptStillSaysWhatItHasInFull(t *testing.T) {
	var excerpt bytes.Buffer
	w := capture.NewWriter(&excerpt, capture.Pcapng)
	w.Excerpt = true
	w.Whole = capture.Whole{Source: true, Groups: []string{marker}, Hosts: []netip.Addr{netip.MustParseAddr(markedHost)}}
	for _, segment := range wiretest.Segments(t, recordtest.Conversation(wiretest.Request(codec.HeartBeat, 1)).Source(t)) {
		clitest.Check(t, w.Write(&segment.Packet))
	}
	clitest.Check(t, w.Finish())

	file, result := redacted(t, inputOf(excerpt.Bytes()))
	report, err := pipeline.Run(t.Context(), wiretest.Open(t, inputOf(file)), pipeline.Options{}, record.Sinks{})
	clitest.Check(t, err)
	got := fmt.Sprint(report.Capture.Whole.Groups, report.Capture.Whole.Hosts)
	want := fmt.Sprintf("[%s] [%s]", result.Pseudonyms[marker], result.Pseudonyms[markedHost])
	if got != want || want == "[] []" || !report.Capture.Whole.Source {
		t.Errorf("got %s, want %s", got, want)
	}
}
