package deploy

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/internal/testkit/clitest"
	"rmqsniff/internal/testkit/wiretest"
)

// numbers returns what Prometheus answers to a query, without the values that are no number.
func numbers(t *testing.T, prometheus, query string) (values []string) {
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	clitest.Check(t, json.Unmarshal([]byte(clitest.Get(t, "http://"+prometheus+"/api/v1/query?query="+url.QueryEscape(query))), &answer))
	if answer.Error != "" {
		t.Fatalf("%s: %s", query, answer.Error)
	}
	for _, series := range answer.Data.Result {
		if series.Value[1] != "NaN" {
			values = append(values, series.Value[1].(string))
		}
	}
	return values
}

func TestEveryQueryOfTheDashboardHasData(t *testing.T) {
	t.Parallel()
	clitest.Need(t, "prometheus", "gzip")
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	clitest.Check(t, json.Unmarshal([]byte(read(t, "grafana/dashboard.json")), &dashboard))

	recorder := clitest.Start(t, clitest.Binary(t), "record", "--dir", t.TempDir(), "--listen", "127.0.0.1:0", "-r", "-")
	troubled := clitest.Start(t, clitest.Binary(t), "monitor", troubledCapture().File(t), "--listen", "127.0.0.1:0")
	prometheus := startPrometheus(t, recorder.Serves(), troubled.Serves())
	clitest.Eventually(t, "a scrape", func() bool { return len(numbers(t, prometheus, "up == 1")) == 2 })
	// The counters have to rise between scrapes.
	demo := []byte(clitest.Run(t, "", "gzip", "-dc", wiretest.Sample("demo")))
	for piece := range slices.Chunk(demo, len(demo)/5) {
		_, err := recorder.Stdin.Write(piece)
		clitest.Check(t, err)
		time.Sleep(1500 * time.Millisecond)
	}
	recorder.Stdin.Close()

	variables := strings.NewReplacer("$instance", ".*", "$__rate_interval", "5m")
	queries := 0
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries++
			clitest.Eventually(t, target.Expr, func() bool { return len(numbers(t, prometheus, variables.Replace(target.Expr))) > 0 })
		}
	}
	t.Logf("%d queries have data", queries)

	path := recorder.Says(`to (\S+pcapng) for`)
	if len(numbers(t, prometheus, `rmqsniff_saved_file_timestamp_seconds{rule="dead-letter", file="`+path+`"}`)) != 1 || queries == 0 {
		t.Errorf("no metric leads to %s", path)
	}
}
