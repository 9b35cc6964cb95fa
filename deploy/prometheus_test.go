// Package deploy tests the files in this folder with the programs that read them.
package deploy

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"rmqsniff/codec"
	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func monitorDemo(t *testing.T) (address string) {
	return clitest.Start(t, clitest.Binary(t), "monitor", "--demo", "--listen", "127.0.0.1:0").Serves()
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	clitest.Check(t, err)
	return string(text)
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	clitest.Need(t, "promtool")
	clitest.Run(t, clitest.Get(t, "http://"+monitorDemo(t)+"/metrics"), "promtool", "check", "metrics")
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	clitest.Need(t, "promtool")
	clitest.Run(t, "", "promtool", "check", "rules", "--lint-fatal", "prometheus/alerts.yml")
	clitest.Run(t, "", "promtool", "test", "rules", "prometheus/alerts_test.yml")
}

func TestAlertsAndManualNameOnlyMetricsThatAreServed(t *testing.T) {
	recorder := clitest.Start(t, clitest.Binary(t), "record", "--demo", "--dir", t.TempDir(), "--listen", "127.0.0.1:0")
	served := clitest.Get(t, "http://"+recorder.Serves()+"/metrics")
	sample := clitest.Start(t, clitest.Binary(t), "monitor", troubledCapture().File(t), "--listen", "127.0.0.1:0")
	served += clitest.Get(t, "http://"+sample.Serves()+"/metrics")
	manual := read(t, "../docs/monitoring.md")
	for _, name := range regexp.MustCompile(`rmqsniff_[a-z_]+`).FindAllString(read(t, "prometheus/alerts.yml")+manual, -1) {
		if !regexp.MustCompile(name + "[ {]").MatchString(served) {
			t.Errorf("%s is not served", name)
		}
	}
	for _, found := range regexp.MustCompile(`# TYPE (rmqsniff_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+found[1]+"`") {
			t.Errorf("%s is not in the manual", found[1])
		}
	}
}

func startPrometheus(t *testing.T, targets ...string) (address string) {
	rules, err := filepath.Abs("prometheus/alerts.yml")
	clitest.Check(t, err)
	config := filepath.Join(t.TempDir(), "prometheus.yml")
	clitest.Check(t, os.WriteFile(config, fmt.Appendf(nil, `
rule_files: [%q]
scrape_configs:
  - {job_name: rmqsniff, scrape_interval: 1s, static_configs: [{targets: ["%s"]}]}
`, rules, strings.Join(targets, `", "`)), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	clitest.Check(t, err)
	free.Close()
	address = free.Addr().String()
	clitest.Start(t, "prometheus", "--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address).Says("Server is ready")
	return address
}

func TestPrometheusAnswersWithTheCountInTheRecording(t *testing.T) {
	t.Parallel()
	clitest.Need(t, "prometheus")
	want := 0
	for _, f := range wiretest.Frames(t, "demo") {
		if f.Type == "request" && f.Code == codec.SendMessageV2 && f.Ext["b"] == "orders" {
			want++
		}
	}
	address := startPrometheus(t, monitorDemo(t))

	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	query := url.QueryEscape(`sum(rmqsniff_requests_total{request_name="SEND_MESSAGE_V2", topic="orders"})`)
	clitest.Eventually(t, "a scrape", func() bool {
		return json.Unmarshal([]byte(clitest.Get(t, "http://"+address+"/api/v1/query?query="+query)), &answer) == nil && len(answer.Data.Result) > 0
	})
	if got := answer.Data.Result[0].Value[1].String(); want == 0 || got != strconv.Itoa(want) {
		t.Errorf("Prometheus counts %s sends, want %d", got, want)
	}
}
