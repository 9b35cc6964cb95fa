package pipeline

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"rmqsniff/capture"
	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/testkit/wiretest"
)

// asRecorded describes a frame in the terms of the samples' expected frames.
func asRecorded(r *record.Record) wiretest.Frame {
	f := wiretest.Frame{Time: r.Time.Std().UTC(), Src: r.Src().String(), Dst: r.Dst().String(), Type: r.Type.String(), Name: r.Name(),
		Code: r.Code, Opaque: r.Opaque, Version: r.Version, Encoding: r.HeaderEncoding(), Language: r.SenderLanguage(),
		Length: r.Length, BodyLength: r.BodySize(), Remark: string(r.Remark()), Ext: map[string]string{}}
	for _, field := range r.Headers() {
		f.Ext[string(field.Key)] = string(field.Value)
	}
	if elapsed, paired := r.Elapsed(); paired {
		f.RequestCode, f.LatencyMS = r.RequestCode, float64(elapsed.Microseconds())/1000
	}
	for i := range r.Messages() {
		m := &r.Messages()[i]
		body, _ := m.Body()
		fm := wiretest.FrameMessage{Topic: string(m.Topic), ID: string(m.ID()), Tags: string(m.Tags()), Keys: strings.Join(m.Keys(), " "),
			BodyLength: len(body), BodyCRC32: crc32.ChecksumIEEE(body)}
		if m.Stored {
			fm.QueueID, fm.QueueOffset, fm.OffsetID, fm.ReconsumeTimes = m.QueueID, m.QueueOffset, m.OffsetID().String(), m.ReconsumeTimes
		}
		f.Messages = append(f.Messages, fm)
	}
	return f
}

// normalised leaves out what the two decoders need not agree on: RocketMQ drops some empty values.
func normalised(f wiretest.Frame) wiretest.Frame {
	if maps.DeleteFunc(f.Ext, func(_, value string) bool { return value == "" }); len(f.Ext) == 0 {
		f.Ext = nil
	}
	if len(f.Messages) == 0 {
		f.Messages = nil
	}
	f.Seq = 0
	return f
}

func TestSamplesDecodeAsRocketMQDecodesThem(t *testing.T) {
	for _, name := range wiretest.Samples() {
		t.Run(name, func(t *testing.T) {
			want, seen := wiretest.Frames(t, name), 0
			report := run(t, Options{ShowSecrets: true}, each(func(r *record.Record) {
				if !r.IsFrame() || seen == len(want) || t.Failed() {
					return
				}
				got, want := normalised(asRecorded(r)), normalised(want[seen])
				if want.Name == "" { // a code that RocketMQ has since dropped
					got.Name = ""
				}
				if !r.HasRequest() { // RocketMQ cannot read a body without its request
					got.Messages = nil
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("record %d:\ngot  %+v\nwant %+v", r.Number, got, want)
				}
				seen++
			}), capture.Input{Name: wiretest.Sample(name)})
			if report.Frames != int64(len(want)) || len(prose.Strings(report.Warnings())) > 0 {
				t.Errorf("got %d frames, want %d; warnings: %q", report.Frames, len(want), prose.Strings(report.Warnings()))
			}
		})
	}
}

func expectBodiesDecode(t *testing.T, pattern string) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		run(t, Options{}, each(func(r *record.Record) {
			op, messages := codec.LookupOp(r.Op.Code), r.Messages()
			kind := op.Request.Body
			if r.Type == record.Response {
				kind = op.Response.Body
			}
			if err := r.BodyError(); err != nil && !r.Incomplete() {
				t.Errorf("%s, record %d: %v", path, r.Number, err)
			}
			if r.IsFrame() && len(r.BodyBytes()) > 0 && kind > codec.BodyBytes && r.Structure() == nil && len(messages) == 0 {
				t.Errorf("%s, record %d: the body gave nothing", path, r.Number)
			}
			for i := range messages {
				if m := &messages[i]; m.Stored && !m.CRCOK() {
					t.Errorf("%s, record %d: message %d fails its checksum", path, r.Number, i)
				}
			}
		}), capture.Input{Name: path})
	}
}

func TestEveryBodyInTheSamplesDecodes(t *testing.T) { expectBodiesDecode(t, wiretest.Sample("*")) }

func TestEveryBodyInTheExternalRecordingsDecodes(t *testing.T) {
	expectBodiesDecode(t, filepath.Join(wiretest.External(t, "captures"), "*", "*.pcap.gz"))
}

func TestDeepFlowsCapturesGiveTheirFramesAndPairs(t *testing.T) {
	folder := wiretest.External(t, "public/deepflow")
	for name, want := range map[string][2]int64{"consumer-otel": {6, 3}, "get-routeinfo-by-topic": {6, 3}, "producer-skywalking": {6, 3},
		"pull-message": {9, 4}, "send-message-v2": {4, 2}, "update-consumer-offset": {3, 0}} {
		var pairs int64
		report := run(t, Options{}, each(func(r *record.Record) {
			if r.Request != nil {
				pairs++
			}
		}), capture.Input{Name: filepath.Join(folder, "rocketmq-"+name+".pcap")})
		if got := [2]int64{report.Frames, pairs}; got != want {
			t.Errorf("%s: got %v frames and pairs, want %v", name, got, want)
		}
	}
}

func TestNoSinkSeesASecretUnlessAsked(t *testing.T) {
	var truth struct{ Secrets []string }
	text, err := os.ReadFile(filepath.Join(filepath.Dir(wiretest.Sample("secrets")), "testdata", "secrets.truth.json"))
	if err != nil || json.Unmarshal(text, &truth) != nil || len(truth.Secrets) == 0 {
		t.Fatalf("no list of secrets: %v", err)
	}
	for _, show := range []bool{false, true} {
		var frames, packets []byte
		options := Options{ShowSecrets: show, Captured: func(s *capture.Segment) { packets = append(packets, s.Data...) }}
		report := run(t, options, each(func(r *record.Record) {
			if frames = append(frames, r.Raw()...); r.Request != nil {
				frames = append(frames, r.Request.Raw()...)
			}
		}), capture.Input{Name: wiretest.Sample("secrets")})
		for _, secret := range truth.Secrets {
			if bytes.Contains(frames, []byte(secret)) != show || !bytes.Contains(packets, []byte(secret)) || report.WithSecrets == 0 {
				t.Errorf("ShowSecrets %v: %s is masked in the wrong places", show, secret)
			}
		}
	}
}
