package printer

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/filter"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/present/table"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
	"rmqsniff/internal/timefmt"
)

var everything *filter.Filter

func records(t *testing.T, input capture.Input, style Style) string {
	t.Helper()
	var text strings.Builder
	out := bufio.NewWriter(&text)
	p := Records(out, style)
	recordtest.Run(t, input, everything.Gate(func(r *record.Record) { p.Print(&field.Subject{Record: r}) }))
	p.Flush()
	out.Flush()
	return text.String()
}

func messages(t *testing.T, input capture.Input, style Style) string {
	t.Helper()
	var text strings.Builder
	out := bufio.NewWriter(&text)
	p := Messages(out, style)
	recordtest.Run(t, input, everything.MessageGate(p.Print))
	p.Flush()
	out.Flush()
	return text.String()
}

// printedFrame reads our JSON into the form of the recordings.
type printedFrame struct {
	wiretest.Frame
	Messages []struct {
		wiretest.FrameMessage
		Keys       []string
		Body       string
		BodyBase64 string `json:"body_base64"`
	}
}

func (p *printedFrame) asRecorded(want *wiretest.Frame) wiretest.Frame {
	got := p.Frame
	got.Seq = want.Seq
	if got.Type != "response" {
		got.RequestCode = 0
	} else if got.RequestCode == 0 {
		p.Messages = nil // RocketMQ cannot read those without the request
	}
	if want.Name == "" { // a code that has since been dropped
		got.Name = ""
	}
	if len(got.Ext)+len(want.Ext) == 0 {
		got.Ext = want.Ext
	}
	for name, value := range got.Ext {
		if strings.Trim(value, "*") == "" && codec.IsSecretName([]byte(name)) {
			got.Ext[name] = want.Ext[name]
		}
	}
	for _, m := range p.Messages {
		binary, _ := base64.StdEncoding.DecodeString(m.BodyBase64)
		m.FrameMessage.Keys, m.BodyCRC32 = strings.Join(m.Keys, " "), crc32.ChecksumIEEE(append(binary, m.Body...))
		got.Messages = append(got.Messages, m.FrameMessage)
	}
	return got
}

func TestJSONIsWhatRocketMQReads(t *testing.T) {
	samples := wiretest.Samples()
	if testing.Short() {
		samples = []string{"pop"}
	}
	for _, sample := range samples {
		var printed []printedFrame
		for line := range strings.Lines(records(t, recordtest.Sample(sample), Style{Format: table.JSON})) {
			var p printedFrame
			err := json.Unmarshal([]byte(line), &p)
			if err != nil {
				t.Fatalf("%s: %v in %s", sample, err, line)
			}
			if slices.Contains(record.TypeNames[:record.Gap], p.Type) {
				printed = append(printed, p)
			}
		}
		frames := wiretest.Frames(t, sample)
		if len(printed) != len(frames) {
			t.Fatalf("%s: %d frames, want %d", sample, len(printed), len(frames))
		}
		for i, want := range frames {
			got := printed[i].asRecorded(&want)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n got %+v\nwant %+v", sample, got, want)
				break
			}
		}
	}
}

func TestEachFormOfAnExchange(t *testing.T) {
	c := wiretest.New()
	c.Step = 0
	conn := c.Dial("10.0.0.1:5", "10.0.0.2:6")
	conn.Client.Send(wiretest.WithBody(wiretest.Request(codec.SendMessageV2, 1, "a", "shop", "b", "订单", "e", "0", "i", wiretest.Properties("KEYS", "a b")), "=1"))
	c.Wait(1500e6)
	conn.Server.Send(wiretest.Response(codec.Success, 1, "queueId", "0", "queueOffset", "7"))
	plain := Style{Time: timefmt.Relative}
	as := func(format table.Format, names ...string) Style {
		return Style{Time: timefmt.Relative, Format: format, Fields: field.NamedAll(names...)}
	}
	for _, test := range [][2]string{
		{records(t, c.Input(), Style{Time: timefmt.Relative, Terminal: true, Colour: true}), "" +
			"\x1b[1mNo      Time  Source         Destination  Request          Result   Latency  Topic  Group  Info\x1b[0m\n" +
			" 1  0.000000  10.0.0.1:5  >  10.0.0.2:6   SEND_MESSAGE_V2                    订单   shop   q0 a b 2 B\n" +
			"\x1b[33m 2  1.500000  10.0.0.2:6  >  10.0.0.1:5   SEND_MESSAGE_V2  SUCCESS   1.50 s  订单   shop   stored in q0 @7\x1b[0m\n"},
		{records(t, c.Input(), as(table.Fields, "time", "keys", "latency")), "0.000000\ta,b\t\n1.500000\t\t1500.000\n"},
		{records(t, c.Input(), as(table.CSV, "keys", "message.body", "code")), "message.keys,message.body,code\n\"a,b\",\"'=1\",310\n,,0\n"},
		{records(t, c.Input(), as(table.JSON, "keys", "latency")), `{"message.keys":["a","b"]}` + "\n" + `{"latency":1500.000}` + "\n"},
		{records(t, c.Input(), as(table.Text, "code", "keys", "type")), "310  a,b  request\n  0       response\n"},
		{messages(t, c.Input(), plain), "1  0.000000  sent  订单  shop  10.0.0.1  a b  q0 @7  =1\n"},
		{messages(t, c.Input(), as(table.JSON, "keys", "queue_offset", "status")), `{"keys":["a","b"],"queue_offset":7,"status":"ok"}` + "\n"},
	} {
		if test[0] != test[1] {
			t.Errorf("got\n%s\nwant\n%s", test[0], test[1])
		}
	}
}
