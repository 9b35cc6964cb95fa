package codec_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/wiretest"
)

const secret, stars = "hunter2", "*******"

func masked(t *testing.T, frame []byte, kind codec.BodyKind) []byte {
	t.Helper()
	frame = bytes.Clone(frame)
	c := decode(t, frame)
	codec.Mask(frame, c.Secrets(nil, c.BodyKind(kind)))
	return frame
}

func TestCredentialsAndNothingElseAreMasked(t *testing.T) {
	body := func(text string) codec.Draft { return wiretest.WithBody(wiretest.Response(0, 1), text) }
	refusal := func(code int32, remark string) codec.Draft {
		return wiretest.WithRemark(wiretest.Response(code, 1), remark)
	}
	for name, d := range map[string]codec.Draft{
		"a signed request":              wiretest.Request(310, 1, "AccessKey", secret, "Signature", secret, "SecurityToken", secret, "b", "orders"),
		"a new account":                 wiretest.Request(50, 1, "accessKey", secret, "SECRETKEY", secret, "admin", "true"),
		"all accounts":                  body(`{"plainAccessConfigs":[{"admin":true,"secretKey" : "hunter2"},{"secretKey":null}]}`),
		"a user":                        body(`{"password":"hunter2","userType":"Normal"}`),
		"a cut body":                    body(`{"userType":"Normal","password":"hunter2`),
		"JSON in a string":              body(`{"properties":{"proxy":"{\"password\":\"hunter2\"}","socksProxyConfig":"hunter2"}}`),
		"a setting in JSON":             body(`{"text":"password=hunter2","a":"b"}`),
		"settings":                      body("a=1\ninitAuthenticationUser=hunter2\nobjectStoreSecretKey=hunter2\nb=2\ninnerClientAuthenticationCredentials=hunter2"),
		"an unknown key":                refusal(1, "AclException: No acl config for hunter2"),
		"a wrong signature":             refusal(1, "Check signature failed for accessKey=hunter2, at Foo.java"),
		"both keys refused":             refusal(209, "The accessKey=hunter2 and secretKey=hunter2 cannot be null and length should longer than 6"),
		"a short secret key":            refusal(209, "The secretKey=hunter2 value length should longer than 6"),
		"a failed update":               refusal(209, "The accesskey[hunter2] corresponding to accessConfig has been updated failed."),
		"a failed deletion":             refusal(210, "The accesskey[hunter2] corresponding to accessConfig has been deleted failed."),
		"a stack trace":                 refusal(1, "No acl config for hunter2\n\tat Foo.java"),
		"a SOCKS proxy":                 refusal(1, "SocksProxy address: a, username: hunter2, password: hunter2"),
		"a metrics collector":           body("metricsExporterType=OTLP_GRPC\nmetricsGrpcExporterHeader=hunter2\n"),
		"a gateway's fields":            wiretest.Request(310, 1, "Authorization", secret, "x-api-key", secret, "token", secret, "ACCESS_KEY_ID", secret),
		"properties":                    wiretest.Request(310, 1, "i", wiretest.Properties("KEYS", "k1", "db.pwd", secret, "username", "ann", "Cookie", secret)),
		"properties by their long name": wiretest.Request(10, 1, "properties", wiretest.Properties("a", "\"龙😀\n", "password", secret)),
		"a URL in a property":           wiretest.Request(310, 1, "i", wiretest.Properties("callback", "https://hunter2@shop/paid?page=2&sign=hunter2")),
		"JSON in a property":            wiretest.Request(310, 1, "i", wiretest.Properties("context", `{"tenant":"a","token":"hunter2"}`)),
		"JSON in a field":               wiretest.Response(0, 1, "plainAccessConfigs", `[{"admin":true,"secretKey":"hunter2"}]`),
		"JSON in a remark":              refusal(1, `JSONException: pos 65{"username":"hunter2","password":"hunter2","userType":"Normal", at Foo.java`),
		"a URL in a remark":             refusal(1, "cannot reach http://hunter2@collector:4317/v1, see http://rocketmq.apache.org/docs/faq/"),
		"URLs among settings":           body("enableAuth=true\nendpoint=https://hunter2@a:4317/v1,https://b/x@y?key=hunter2&c=d\nnamesrvAddr=a:9876\n"),
		"a running consumer":            body(`{"properties":{"wsAddr":"http:\/\/hunter2@a\/b","headers":{"Authorization":["hunter2", "hunter2"]}}}`),
		"a deleted user":                wiretest.Request(3003, 1, "username", secret),
		"a user's permissions":          wiretest.WithBody(wiretest.Request(3006, 1, "subject", "User:"+secret), `{"subject":"User:hunter2","policies":[]}`),
		"a list of users":               body(`[{"username":"hunter2","userType":"Super"}]`),
		"a trace producer":              wiretest.Request(310, 1, "a", secret+"_INNER_TRACE_PRODUCER"),
		"its heartbeat":                 body(`{"producerDataSet":[{"groupName":"hunter2_INNER_TRACE_PRODUCER"},{"groupName":"_INNER_TRACE_PRODUCER-a-PRODUCE-1"}]}`),
		"a host with a telling name":    body(`{"brokerAddrs":{0:"mq-auth:10911"},"topics":{"user-token":{"perm":6}}}`),
		"that host in a remark":         refusal(1, "connect to mq-auth:10911 failed"),
		"Apache's trace producer":       body(`{"clientID":"10.20.1.1@PID_CLIENT_INNER_TRACE_PRODUCER_10.20.0.10:9876"}`),
		"a missing privilege":           refusal(16, "User:hunter2 has no permission to access Topic:orders"),
	} {
		for _, d.Encoding = range encodings {
			frame := d.Encode()
			want := bytes.ReplaceAll(frame, []byte(secret), []byte(stars))
			if got := masked(t, frame, codec.BodyUnknown); !bytes.Equal(got, want) {
				t.Errorf("%s, %v: got %q", name, d.Encoding, got)
			}
			if codec.Mask(frame, codec.SecretsIn(nil, frame)); bytes.Contains(frame, []byte(secret)) {
				t.Errorf("%s, %v, as bytes that would not decode: got %q", name, d.Encoding, frame)
			}
		}
	}
}

func TestQuotedSecretIsMaskedWhateverItsCharacters(t *testing.T) {
	for _, key := range []string{"a b, c", `a"b\`, "a]b", "龙井\n"} {
		for _, encoding := range encodings {
			d := wiretest.Response(209, 1)
			d.Remark = "The accessKey=" + key + " and secretKey=" + key + " cannot be null and length should longer than 6"
			d.Encoding = encoding
			remark := decode(t, masked(t, d.Encode(), codec.BodyUnknown)).Remark()
			got := strings.ReplaceAll(string(remark), "*", "")
			if got != strings.ReplaceAll(d.Remark, key, "") {
				t.Errorf("%q, %v: got %q", key, encoding, remark)
			}
		}
	}
}

func TestApplicationsMessagesAreNotMasked(t *testing.T) {
	text := []byte(`{"password":"hunter2"}`)
	for kind, frame := range map[codec.BodyKind][]byte{
		codec.BodySent:    wiretest.WithBody(wiretest.Request(codec.SendMessage, 1), text).Encode(),
		codec.BodyUnknown: pullResponse(wiretest.Stored(message{Body: text})),
	} {
		if got := masked(t, frame, kind); !bytes.Equal(got, frame) {
			t.Errorf("got %q", got)
		}
	}
}

func TestWholeOfAnAwkwardSecretIsMasked(t *testing.T) {
	for name, d := range map[string]codec.Draft{
		"a slash in a URL's password": wiretest.WithBody(wiretest.Response(0, 1), "store=s3://app:hunter2/hunter2@bucket/logs\n"),
		"an at sign in it":            wiretest.WithBody(wiretest.Response(0, 1), "store=s3://app:hunter2@hunter2@bucket/logs\n"),
		"a quote in inner JSON":       wiretest.WithBody(wiretest.Response(0, 1), `{"a":"{\"password\":\"hunter2\\\"hunter2\"}"}`),
		"a quote in a remark's JSON":  wiretest.WithRemark(wiretest.Response(1, 1), `column 66{"password":"hunter2\" hunter2"`),
		"a scheme before a token":     wiretest.WithRemark(wiretest.Response(1, 1), "bad header Authorization: Bearer hunter2"),
		"a search for users":          wiretest.Request(3005, 1, "filter", secret),
		"a search for permissions":    wiretest.Request(3010, 1, "subjectFilter", secret),
	} {
		for _, d.Encoding = range encodings {
			got := masked(t, d.Encode(), codec.BodyUnknown)
			decode(t, got)
			if bytes.Contains(got, []byte(secret)) {
				t.Errorf("%s, %v: got %q", name, d.Encoding, got)
			}
		}
	}
}

func TestRocketMQsOwnNamesAreNoSecrets(t *testing.T) {
	for _, name := range []string{"KEYS", "UNIQ_KEY", "__SHARDINGKEY", "key", "statsKey", "queueId", "POP_CK", "tlsKeyPath", "brokerName", "author"} {
		if codec.IsSecretName([]byte(name)) {
			t.Errorf("%s is masked", name)
		}
	}
}

// withPassword has a property to mask, and a body that only looks as if it had one.
var withPassword = message{Topic: "orders", Body: []byte("token\x01text"), Properties: wiretest.Properties("TAGS", "a", "password", secret)}

func TestPropertiesInABodyAreMaskedWhereverItIsCut(t *testing.T) {
	overIPv6 := withPassword
	overIPv6.BornHost = "[2001:db8::1]:40000"
	overIPv6.Topic = strings.Repeat("t", 200)
	batch := wiretest.Batch(withPassword, withPassword)
	for name, test := range map[string]struct {
		kind  codec.BodyKind
		frame []byte
	}{
		"batch":       {codec.BodySent, wiretest.WithBody(wiretest.Request(codec.SendBatchMessage, 1, "m", "true"), batch).Encode()},
		"delivery":    {codec.BodyStored, pullResponse(wiretest.Stored(withPassword, overIPv6))},
		"inner batch": {codec.BodyStored, pullResponse(wiretest.Stored(message{Topic: "orders", SysFlag: innerBatch, Body: batch}))},
	} {
		got := masked(t, test.frame, test.kind)
		if !bytes.Equal(got, bytes.ReplaceAll(test.frame, []byte(secret), []byte(stars))) {
			t.Errorf("%s: got %q", name, got)
		}
		messages := contentOf(t, got, test.kind).Messages
		if len(messages) != 2 || messages[0].Stored && !messages[0].CRCOK() {
			t.Errorf("%s: got %+v", name, messages)
		}
		_, bodyStart := codec.Sizes(test.frame)
		for end := bodyStart; end < len(test.frame); end++ {
			cut := masked(t, test.frame[:end], test.kind)
			if bytes.Contains(cut, []byte(secret[:3])) {
				t.Fatalf("%s, cut at %d: got %q", name, end, cut)
			}
		}
	}
}

func TestPropertiesOfACompressedBatchAreMasked(t *testing.T) {
	packed := compress(zlibFlag, wiretest.Batch(withPassword))
	request := wiretest.Request(codec.SendBatchMessage, 1, "m", "true", "f", "1")
	content := contentOf(t, wiretest.WithBody(request, packed).Encode(), codec.BodySent)
	content.MaskDecompressed()
	if got := content.Messages[0].Properties.Get("password"); string(got) != stars {
		t.Errorf("got %q", got)
	}
}

// FuzzMasking puts a secret of any text among other text, in each place where one can be.
func FuzzMasking(f *testing.F) {
	f.Add("orders", `a"b\`)
	f.Add(`{"password":1,"secret=":"\"`, "x")
	f.Add("a://b:c/d@e?key=f token\x01g\x02 \"User:h\" \"auth\":[1,", "x")
	f.Add(string(wiretest.Stored(message{Properties: wiretest.Properties("token", "a")})), "x")
	f.Fuzz(func(t *testing.T, other, value string) {
		codec.Mask([]byte(other), codec.SecretsIn(nil, []byte(other)))
		masked(t, pullResponse([]byte(other)), codec.BodyStored)
		masked(t, wiretest.WithBody(wiretest.Request(codec.SendBatchMessage, 1, "m", "true"), other).Encode(), codec.BodySent)
		if strings.Contains(other, secret) {
			return
		}
		value += secret
		d := wiretest.WithRemark(wiretest.Response(codec.NoPermission, 1, "A", other, "i", other, "Signature", value), other)
		d.Body, _ = json.Marshal(map[string]string{"a": other, "password": value})
		for _, d.Encoding = range encodings {
			frame := masked(t, d.Encode(), codec.BodyJSON)
			if c := contentOf(t, frame, codec.BodyJSON); bytes.Contains(frame, []byte(secret)) {
				t.Errorf("%v: got %q, %v", d.Encoding, frame, c.Err())
			}
		}
	})
}
