package zuno

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/mcp"
	"zuno/pkg/internal/sys/budget"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

const mcpUsage = `Usage: zuno mcp [flags]

Offer the tools shell, read, write and edit to an agent, by the Model Context
Protocol on stdin and stdout. Commands share one warm sandbox. Have the agent
start this in the project's directory, or with --workspace.`

func mcpSubcommand() subcommand {
	return subcommand{
		name:      "mcp",
		summary:   "be an agent's shell and file tools, as an MCP server",
		usage:     mcpUsage,
		flags:     runnerFlags(),
		action:    serveMCP,
		flagsOnly: true,
	}
}

func serveMCP(_ flags.Syntax, line flags.Line) (int, error) {
	ctx, stop := stdioServerContext()
	defer stop()
	commands, err := newRunner(audit.SurfaceMCP, runner.Warm, line)
	if err != nil {
		return 0, err
	}
	defer commands.Close()
	if err := needProject(commands.Config.Policy); err != nil {
		return 0, err
	}
	return 0, mcp.Serve(ctx, commands, os.Stdin, os.Stdout)
}

// stdioServerContext ends at a signal to stop.
func stdioServerContext() (context.Context, context.CancelFunc) {
	budget.LimitGarbage()
	// A client that has gone must show as a failed write, so that the sandbox is closed in order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
}

// needProject refuses the directories that editors start servers in when they
// have not been told one. Some modes would otherwise take those as the workspace.
func needProject(p policy.Policy) error {
	dir, err := sandbox.Workspace(p)
	if err != nil || p.Workspace != "" {
		return err
	}
	home, _ := os.UserHomeDir() // each failure leaves nothing to be the same as
	homeInfo, _ := os.Stat(home)
	info, _ := os.Stat(dir)
	if dir != filepath.Dir(dir) && !os.SameFile(info, homeInfo) {
		return nil
	}
	return policy.Errorf(policy.InvalidPath, "the server was started in %s, which is not a project", dir).
		Hint(`in the client's settings for this server, add "--workspace" and the project's path to the arguments`)
}
