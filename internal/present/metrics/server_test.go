package metrics

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestHealthFailsOnlyWhileALiveCaptureHasStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := NewServer(prometheus.NewRegistry())
		expect := func(after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			response := httptest.NewRecorder()
			server.Handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/healthz", nil))
			if response.Code != want {
				t.Errorf("got %d, want %d", response.Code, want)
			}
		}
		expect(time.Hour, http.StatusOK)
		server.Beat()
		expect(30*time.Second, http.StatusOK)
		expect(time.Minute, http.StatusServiceUnavailable)
		server.Beat()
		expect(0, http.StatusOK)
	})
}
