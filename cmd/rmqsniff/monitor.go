package main

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"rmqsniff/internal/present/metrics"
	"rmqsniff/internal/run"
)

// slowOpen is how long a source may take to open before it is taken for a pipe that awaits its writer.
const slowOpen = 500 * time.Millisecond

type monitorFlags struct {
	flags
	listen string
	slow   seconds
}

func newMonitor() *cobra.Command {
	var f monitorFlags
	cmd := &cobra.Command{
		Use:   "monitor [flags] [FILE...]",
		Short: "Run unattended and serve Prometheus metrics",
		Long: `Serve Prometheus metrics at /metrics: requests, latency, messages, consumer lag and the doctor's findings.
Given a file, it serves the final figures until it is stopped. It serves no bodies and no credentials.`,
		Example: `  sudo rmqsniff monitor -i any port 10911
  rmqsniff monitor --demo --listen 127.0.0.1:0`,
		RunE: func(cmd *cobra.Command, args []string) error {
			warnUnused(cmd, "on metrics, which never hold credentials", "show-secrets")
			return f.run(args)
		},
	}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:9464", "serve at `ADDR`; :9464 is every interface, and port 0 any free one")
	registerSlow(cmd, &f.slow)
	f.register(cmd)
	return cmd
}

func (f *monitorFlags) run(args []string) error {
	stopped, stop := run.UntilStopped()
	defer stop()
	_, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil || f.listen == "" {
		return usageError("--listen takes HOST:PORT, as in 127.0.0.1:9464, and not %q", f.listen)
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	ctx, fail := context.WithCancelCause(stopped)
	defer fail(nil)
	this := thisBuild()
	registry := metrics.NewRegistry(this.version, this.commit)
	server := metrics.NewServer(registry)
	defer server.Close()
	serve := sync.OnceFunc(func() {
		go func() { fail(server.Serve(listener)) }()
		say("serving metrics at http://%s/metrics", listener.Addr())
	})

	s, err := f.startUnless(ctx, args, serve)
	if s == nil {
		return err
	}
	s.Pipeline.ShowSecrets = false
	streaming := s.Source.Streaming()
	m := metrics.New(registry, metrics.Options{Memory: s.Pipeline.Memory, Slow: time.Duration(f.slow), Filter: s.Filter, Live: streaming})
	if streaming { // half the figures of a file would only mislead
		serve()
	}
	err = s.FeedUntil(ctx, m)
	if err != nil {
		return err
	}
	run.SayShortages(m.Shortages()) // the session has told of its own
	endedByItself := !f.isLive() && (!streaming || f.duration == 0)
	if ctx.Err() == nil && endedByItself {
		serve()
		say("the source has ended, so the figures are final; Ctrl-C stops")
		<-ctx.Done()
	}
	if stopped.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

// startUnless is start, for a source that may keep us waiting. It calls waiting
// if it does, and returns no session and no error if ctx ends first.
func (f *monitorFlags) startUnless(ctx context.Context, args []string, waiting func()) (*session, error) {
	if f.iface == "" {
		defer time.AfterFunc(slowOpen, waiting).Stop()
	}
	var s *session
	done := make(chan error, 1)
	go func() {
		var err error
		s, err = f.start(args)
		done <- err
	}()
	select {
	case err := <-done:
		return s, err
	case <-ctx.Done():
		return nil, nil
	}
}
