package main

import (
	"context"

	"github.com/spf13/cobra"

	"rmqsniff/internal/present/metrics"
	"rmqsniff/internal/prose"
)

//prose:verbatim these are commands
const monitorExamples = `  sudo rmqsniff monitor -i any port 10911
  rmqsniff monitor --demo --listen 127.0.0.1:0`

func newMonitor() *cobra.Command {
	var f servingFlags
	cmd := &cobra.Command{
		Use:   "monitor [flags] [FILE...]",
		Short: prose.Sprintf("Run unattended and serve Prometheus metrics"),
		Long: prose.Sprintf(`Serve Prometheus metrics at /metrics: requests, latency, messages, consumer lag and the doctor's findings.
Given a file, it serves the final figures until it is stopped. It serves no bodies and no credentials.`),
		Example: monitorExamples,
		RunE: func(cmd *cobra.Command, args []string) error {
			warnUnused(cmd, "%s has no effect on metrics, which never hold credentials", "show-secrets")
			return f.serveWhile(args, func(ctx context.Context, s *session, m *metrics.Monitor) error { return s.FeedUntil(ctx, m) })
		},
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9464", prose.Sprintf("serve at `ADDR`; :9464 is every interface, and port 0 any free one"))
	f.rules.register(cmd)
	f.register(cmd)
	return cmd
}
