package main

import (
	"context"

	"github.com/spf13/cobra"

	"rmqsniff/internal/present/metrics"
)

func newMonitor() *cobra.Command {
	var f servingFlags
	cmd := &cobra.Command{
		Use:   "monitor [flags] [FILE...]",
		Short: "Run unattended and serve Prometheus metrics",
		Long: `Serve Prometheus metrics at /metrics: requests, latency, messages, consumer lag and the doctor's findings.
Given a file, it serves the final figures until it is stopped. It serves no bodies and no credentials.`,
		Example: `  sudo rmqsniff monitor -i any port 10911
  rmqsniff monitor --demo --listen 127.0.0.1:0`,
		RunE: func(cmd *cobra.Command, args []string) error {
			warnUnused(cmd, "on metrics, which never hold credentials", "show-secrets")
			return f.serveWhile(args, func(ctx context.Context, s *session, m *metrics.Monitor) error { return s.FeedUntil(ctx, m) })
		},
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9464", "serve at `ADDR`; :9464 is every interface, and port 0 any free one")
	f.rules.register(cmd)
	f.register(cmd)
	return cmd
}
