package payload

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"rmqsniff/codec"
)

const orderFile, buyerFile = "testdata/proto/shop/order.proto", "testdata/proto/shop/buyer.proto"

func bytesField(number protowire.Number, content string) []byte {
	return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content)
}

func withProto(t testing.TB, topicTypes ...string) *Decoder {
	t.Helper()
	d := new(Decoder)
	if err := d.SetProto([]string{orderFile}, topicTypes); err != nil {
		t.Fatal(err)
	}
	return d
}

// order returns an order as protobuf's own library writes it.
func order(t testing.TB) []byte {
	t.Helper()
	message := dynamicpb.NewMessage(withProto(t).schemas.types["shop.Order"])
	err := protojson.Unmarshal([]byte(`{"id": "order-1", "serial": "18446744073709551615", "change": -2, "rest": -3, "price": 536.3, "state": "PAID",
		"counts": [1, 300], "buyers": {"ann": {"city": "杭州"}}, "at": "2026-12-25T17:18:30.5Z", "gift": true, "seal": "AP8=", "earlier": {}}`), message)
	if err != nil {
		t.Fatal(err)
	}
	written, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	return written
}

func TestProtobufHasNamesWithItsType(t *testing.T) {
	const want = `{"id":"order-1","serial":18446744073709551615,"change":-2,"rest":-3,"price":536.3,"state":"PAID","counts":[1,300],"buyers":{"ann":{"city":"杭州"}},` +
		`"at":"2026-12-25T17:18:30.5Z","gift":true,"seal":"0x00ff",` +
		`"earlier":{"id":"","serial":0,"change":0,"rest":0,"price":0,"state":"NEW","counts":[],"buyers":{},"seal":""}}`
	for _, topicTypes := range [][]string{{"orders=shop.Order"}, {"orders = Order", "other=Buyer"}, {".shop.Order"}, nil} {
		b := decode(withProto(t, topicTypes...), order(t))
		if asJSON(b) != want || b.Type != "shop.Order" || b.Err != nil {
			t.Errorf("%q: %v\n got %s\nwant %s", topicTypes, b.Err, asJSON(b), want)
		}
	}
}

func TestProtobufHasNumbersWithoutItsType(t *testing.T) {
	b := decode(withProto(t, "other=Order"), order(t))
	for path, want := range map[string]string{"1": "order-1", "4": "-3", "5": "536.3", "8.1": "ann", "8.2.1": "杭州", "9.1": "1798219110", "11": "0x00ff"} {
		if got := find(b, path); got != want {
			t.Errorf("field %s is %s, want %s", path, got, want)
		}
	}
}

func TestRetryAndDeadLetterHaveTheTypeOfTheirFirstTopic(t *testing.T) {
	d := withProto(t, "orders=Order")
	for topic, properties := range map[string]string{"%DLQ%billing": "RETRY_TOPIC\x01orders\x02", "SCHEDULE_TOPIC_XXXX": "REAL_TOPIC\x01orders\x02", "MQ_INST_1%orders": ""} {
		m := framed(codec.Payload{Bytes: order(t)})[0]
		m.Topic, m.Properties = []byte(topic), codec.Properties(properties)
		if b := d.Decode(&m); b.Type != "shop.Order" {
			t.Errorf("in %s the type is %q", topic, b.Type)
		}
	}
}

func TestBodyOfAnotherTypeGetsNoWrongNames(t *testing.T) {
	b := decode(withProto(t, "orders=Seller"), order(t))
	if b.Type != "" || find(b, "1") != "order-1" || b.Err == nil || !strings.Contains(b.Err.Error(), "no shop.Seller") {
		t.Errorf("%v: %s", b.Err, asJSON(b))
	}
	if b := decode(withProto(t, "Buyer"), order(t)); b.Type != "" || b.Err != nil {
		t.Errorf("a type for any topic gives %q, %v", b.Type, b.Err)
	}
	if b := decode(withProto(t, "orders=Order"), `{"a":1}`); b.Format != JSON || b.Err != nil {
		t.Errorf("JSON in that topic gives %v, %v", b.Format, b.Err)
	}
	newer := append(order(t), bytesField(99, "added")...)
	if b := decode(withProto(t, "orders=Order"), newer); find(b, "99") != "added" || find(b, "id") != "order-1" {
		t.Errorf("a newer order gives %s", asJSON(b))
	}
}

func TestMistakeInTheSchemaIsNamed(t *testing.T) {
	for want, c := range map[string]struct{ files, topicTypes []string }{
		"did you mean shop.Order?":  {files: []string{orderFile}, topicTypes: []string{"orders=shop.Ordre"}},
		"shop.Buyer, shop.Seller":   {files: []string{buyerFile}},
		"orders is given two types": {files: []string{orderFile, buyerFile}, topicTypes: []string{"orders=Order", "orders=Buyer"}},
		"absent.proto":              {files: []string{"absent.proto"}},
		"Cases.java:2:":             {files: []string{"testdata/java/Cases.java"}},
	} {
		if err := new(Decoder).SetProto(c.files, c.topicTypes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzProtobuf(f *testing.F) {
	d := withProto(f, "orders=Order")
	f.Add(order(f))
	f.Fuzz(func(t *testing.T, body []byte) {
		checkBody(t, decode(nil, body))
		checkBody(t, decode(d, body))
	})
}
