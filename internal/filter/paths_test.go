package filter

import (
	"strconv"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/filter/field"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/testkit/recordtest"
	"rmqsniff/internal/testkit/wiretest"
)

// placesMatching sends the bodies in one batch, and returns the places of those that pass the filter.
func placesMatching(t *testing.T, f *Filter, bodies ...string) string {
	var batch []wiretest.Message
	for _, body := range bodies {
		batch = append(batch, wiretest.Message{Body: []byte(body)})
	}
	send := wiretest.WithBody(wiretest.Request(codec.SendBatchMessage, 1, "b", "orders", "m", "true"), wiretest.Batch(batch...))
	s := field.Subject{Record: recordtest.Records(t, recordtest.Conversation(send).Input())[0]}
	var places []string
	f.EachMessage(&s, func(s *field.Subject) { places = append(places, strconv.Itoa(s.Index)) })
	return strings.Join(places, " ")
}

func TestPathIsComparedAsWhatTheBodyHasThere(t *testing.T) {
	bodies := []string{
		`{"id": 1234567890123456789, "price": 536.30, "code": "007", "paid": true, "at": "2026-12-25T10:00:00Z", "lines": [{"n": 1}, {"n": 5}], "金额（元）": 1}`,
		`{"id": 1234567890123456788, "price": "99.5", "code": 7, "paid": false, "at": "2026-12-24T10:00:00Z", "note": "", "first name": "\u9f99"}`,
		`{"id": 123456789012345678901234567890, "price": -1e-3, "paid": null}`,
		`not JSON`,
	}
	for text, want := range map[string]string{
		"body.id == 1234567890123456788": "1", "body.id > 1234567890123456788": "0 2", "body.id != 1234567890123456788": "0 2",
		"body.price == 536.3": "0", "body.price > 99.49": "0 1", "body.price < 0": "2", "body.price in 99..100": "1", "body.price ＞ １００": "0",
		"body.code == 7": "1", "body.code == 007": "0 1", "body.code in {0x7, x}": "1",
		"body.paid": "0", "!body.paid": "1 2 3", "body.paid == false": "1", "body.paid == null": "2", `body.note == ""`: "1",
		"body.at >= 2026-12-25": "0", "body.at in 2026-12-24..2026-12-25": "1", `body.at < "2026-12-25T"`: "1",
		"body.lines.n > 4": "0", "body.lines[0].n > 4": "", "message.body.lines.n == 1": "0", "message.data.code matches ^0": "0",
		`"body.金额（元）" == 1`: "0", `"body.first name" == 龙`: "1",
		"body contains 龙": "1", "message.body matches 龙": "1", "龙": "1", "format == text": "3",
	} {
		if got := placesMatching(t, compile(t, text), bodies...); got != want {
			t.Errorf("%s matches %q, want %q", text, got, want)
		}
	}
}

func TestNoteNamesAMissingPathAndTheNearest(t *testing.T) {
	bodies := []string{`{"kind": "a"}`, `{"order_id": 1, "user": {"city": "x"}, "lines": []}`}
	for text, want := range map[string]string{
		"body.orderId == 1": "did you mean body.order_id?", "body.city": "did you mean body.user.city?", "body.citty == x": "did you mean body.user.city?",
		"body.zzz > 1": "such as body.kind, body.order_id", "body.order_id == 2": "", "body.lines == 2": "",
	} {
		f := compile(t, text)
		placesMatching(t, f, bodies...)
		if got := strings.Join(prose.Strings(f.Notes()), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s has the notes %q, want %q", text, got, want)
		}
	}
}

func TestNoteSaysThatABodyCouldNotBeRead(t *testing.T) {
	for _, text := range []string{"龙井", "body contains 龙井", "body.item == 龙井"} {
		for body, want := range map[string]string{"\xc1\xfa\xbe\xae": "--charset", "\x1f\x8b\x08broken": "body_error"} {
			f := compile(t, text)
			placesMatching(t, f, `{"item": "龙井"}`, body)
			if notes := prose.Strings(f.Notes()); len(notes) != 1 || !strings.Contains(notes[0], want) {
				t.Errorf("%s on %q has the notes %q", text, body, notes)
			}
		}
	}
}
