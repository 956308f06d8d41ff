package httpapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/budget"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Options say where and how to serve.
type Options struct {
	// Listen is HOST:PORT or unix:PATH.
	Listen string
	// Hosts are more names that a request's Host may have.
	Hosts []string
	// Drain is how long running requests get once a signal has come.
	Drain time.Duration
	// Runner is how to run the commands.
	Runner runner.Options
}

// Run serves until a signal ends it, and returns the code to exit with.
func Run(settings config.Config, options Options) (exitCode int, err error) {
	signals := foreground.StopSignals()
	foreground.ReapAsInit()
	budget.LimitGarbage()

	token, tokenFile, err := findToken()
	if err != nil {
		return 0, err
	}
	if tokenFile != "" {
		defer os.Remove(tokenFile)
	}
	l, err := listen(options.Listen)
	if err != nil {
		return 0, err
	}
	defer l.removeSocket()
	defer l.Close()
	// It comes after the token, which its redactor must know.
	commands := runner.New(&settings, options.Runner)
	defer commands.Close()
	if l.exposure == onSocket {
		// A command that put its own socket there would be sent the token.
		commands.Amend(func(c *config.Config) { c.Policy.HiddenPaths = append(slices.Clip(c.Policy.HiddenPaths), l.socket) })
	}
	if _, err := commands.Try(""); err != nil {
		return 0, err
	}

	if tokenFile != "" {
		fmt.Fprintln(os.Stderr, "zuno: the token is in", notice.Plain(tokenFile))
	}
	if len(token) < redact.MinValue {
		notice.Warn(os.Stderr, tokenVariable+" is so short that it can be guessed, and is not redacted")
	}
	if l.exposure == onNetwork {
		notice.Warn(os.Stderr, l.Addr().String()+" is not loopback: other machines can connect, and the token and output travel unencrypted")
	}
	a := &api{runner: commands, slots: make(chan struct{}, maxRequests), bodies: budget.New(maxBodies), access: access{
		exposure: l.exposure, names: append([]string{l.host}, options.Hosts...), tokenDigest: sha256.Sum256([]byte(token)),
	}}
	if _, err := fmt.Println(l.url); err != nil {
		return 0, err
	}
	return a.serve(l, signals, options.Drain)
}

// serve answers until the first signal, and then drains until the second.
func (a *api) serve(l *listener, signals <-chan os.Signal, drain time.Duration) (exitCode int, err error) {
	requests, endRequests := context.WithCancel(context.Background())
	defer endRequests()
	server := a.httpServer(requests)
	defer server.Close()
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(l) }()
	select {
	case err := <-ended:
		return 0, err
	case <-signals:
	}

	defer time.AfterFunc(drain, endRequests).Stop()
	// A command that was ended gets its grace, and its client a moment to hear of it.
	shutdownCtx, cancel := context.WithTimeout(context.Background(), drain+sandbox.DefaultGrace+time.Second)
	defer cancel()
	drained := make(chan struct{})
	go func() {
		_ = server.Shutdown(shutdownCtx) // Close deals with whoever is left
		close(drained)
	}()
	select {
	case <-drained:
		return 0, nil
	case second := <-signals:
		return policy.ExitSignal + int(second.(syscall.Signal)), nil
	}
}
