package zuno

import (
	"time"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/httpapi"
	"zuno/pkg/internal/text/flags"
)

const serveUsage = `Usage: zuno serve [--listen HOST:PORT|unix:PATH] [flags]

Run commands for HTTP clients in a warm sandbox. The URL is printed once the
server is ready. Requests need "Authorization: Bearer TOKEN", with the value of
ZUNO_SERVER_TOKEN or else the content of the file that is named on stderr.

  POST /v1/exec     {argv or script, stdin, workdir, env, timeout, agent, stream}
  POST /v1/prompt   {prompt, agent, maxSteps, stream}
  GET, PUT /v1/files/PATH  a file's exact bytes
  GET  /v1/sandbox  the deployment report
  GET  /healthz     needs no token`

const (
	listenFlag    = "--listen"
	allowHostFlag = "--allow-host"
	drainFlag     = "--drain"
)

func serveSubcommand() subcommand {
	return subcommand{
		name: "serve", summary: "run commands for HTTP clients", usage: serveUsage, action: serve, flagsOnly: true,
		flags: append([]flags.Flag{
			{Name: listenFlag, Value: "ADDRESS", Help: "HOST:PORT or unix:PATH; by default a free port of 127.0.0.1"},
			{Name: allowHostFlag, Value: "NAME", Help: "another host name that clients call this server by"},
			{Name: drainFlag, Value: "DURATION", Help: "how long running requests get after TERM; by default 25s"},
		}, runnerFlags()...),
	}
}

func serve(_ flags.Syntax, line flags.Line) (exitCode int, err error) {
	options := httpapi.Options{Listen: "127.0.0.1:0", Drain: 25 * time.Second}
	for _, given := range line.Given {
		switch given.Name {
		case listenFlag:
			options.Listen = given.Value
		case allowHostFlag:
			options.Hosts = append(options.Hosts, given.Value)
		case drainFlag:
			if options.Drain, err = flags.Duration(drainFlag, given.Value); err != nil {
				return 0, err
			}
		}
	}
	settings, err := loadToRun(line)
	if err != nil {
		return 0, err
	}
	options.Runner = runnerOptions(audit.SurfaceServe, runner.Warm, line)
	return httpapi.Run(settings, options)
}
