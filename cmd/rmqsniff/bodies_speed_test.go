package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// orderOf512Bytes returns JSON with some fifty keys and values. The buyer comes last, so that all of it must be passed.
func orderOf512Bytes(number int) string {
	line := `{"sku":"sku-77","title":"龙井茶 250g","count":2,"price":536.30,"gift":false}`
	body := fmt.Sprintf(`{"orderId":"order-%d","lines":[%s,%[2]s,%[2]s,%[2]s],"note":"NOTE","user":{"city":"杭州","id":%d}}`, number, line, number)
	return strings.Replace(body, "NOTE", strings.Repeat("x", 512-len(body)+len("NOTE")), 1)
}

// BenchmarkPath times one question about 200,000 sends: asked with a path, asked of jq, and beside stats, which reads no body.
func BenchmarkPath(b *testing.B) {
	clitest.Need(b, "sh", "jq")
	c := wiretest.New()
	conn := c.Dial(wiretest.Client, wiretest.Broker)
	for i := range int32(200_000) {
		properties := wiretest.Properties("KEYS", fmt.Sprint("order-", i), "UNIQ_KEY", fmt.Sprintf("%032X", i), "WAIT", "true")
		send := wiretest.Request(codec.SendMessageV2, i, "a", "checkout", "b", "orders", "e", "0", "f", "0", "g", "1735689600000", "h", "0", "i", properties)
		conn.Client.Send(wiretest.WithBody(send, orderOf512Bytes(int(i))))
		conn.Server.Send(wiretest.Response(codec.Success, i, "msgId", fmt.Sprintf("%032X", i), "queueId", "0", "queueOffset", fmt.Sprint(i)))
	}
	binary, file := clitest.Binary(b), c.File(b)

	timeOf := func(script, want string) time.Duration {
		began := time.Now()
		output, err := exec.Command("sh", "-c", script, binary, file).Output()
		if err != nil || !strings.Contains(string(output), want) {
			b.Fatalf("%s: %v\n%s", script, err, output)
		}
		return time.Since(began)
	}
	var stats, path, jq time.Duration
	for b.Loop() {
		stats += timeOf(`"$0" stats "$1"`, "200,000")
		path += timeOf(`"$0" messages -Y 'body.user.id == 123456' -e keys "$1"`, "order-123456\n")
		jq += timeOf(`"$0" messages -T json "$1" | jq -r 'select((.body | fromjson).user.id == 123456).keys[]'`, "order-123456\n")
	}
	b.ReportMetric(stats.Seconds()/float64(b.N), "s/stats")
	b.ReportMetric(path.Seconds()/float64(b.N), "s/path")
	b.ReportMetric(jq.Seconds()/float64(b.N), "s/jq")
	b.ReportMetric(float64(path)/float64(stats), "path/stats")
	b.ReportMetric(float64(path)/float64(jq), "path/jq")
}
