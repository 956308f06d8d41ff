package zuno

import (
	"os"

	"zuno/pkg/internal/run/allow"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// These flags hold for one call, so they are not settings.
const (
	autoFlag     = "--auto"
	gitWriteFlag = "--allow-git-write"
	explainFlag  = "--explain"
	jsonFlag     = "--json"
	redactFlag   = "--redact"
)

// runnerFlags are those of every subcommand that runs commands.
func runnerFlags() []flags.Flag {
	return append(config.Flags(), flags.Flag{Name: autoFlag, Help: "answer yes where a permission rule asks"})
}

func newRunner(surface audit.Surface, reuse runner.Reuse, line flags.Line) (*runner.Runner, error) {
	settings, err := loadToRun(line)
	if err != nil {
		return nil, err
	}
	return runner.New(&settings, runnerOptions(surface, reuse, line)), nil
}

// loadToRun loads the settings of a subcommand that runs commands.
func loadToRun(line flags.Line) (config.Config, error) {
	if err := mayOpenSandbox(); err != nil {
		return config.Config{}, err
	}
	return configfile.Load(line)
}

// realWorkspace is the one that a run would have, with no links in it. The settings need not be valid.
func realWorkspace(line flags.Line) (string, error) {
	workspace, _, err := configfile.Locate(line)
	if err != nil {
		return "", err
	}
	return allow.Workspace(policy.Policy{Workspace: workspace})
}

// mayOpenSandbox comes before the config: inside a sandbox its files are hidden, which would be a misleading error.
func mayOpenSandbox() error {
	err := sandbox.Nested()
	// A sandbox of its own would have neither the named one's restrictions nor its draft.
	if name := os.Getenv(config.InVariable); err == nil && name != "" {
		return policy.Errorf(policy.UsageError, "%s names the sandbox %s, where only `zuno run` and `zuno -c` can work", config.InVariable, flags.Quote(name)).
			Hint("unset it, or get a shell there with `zuno run -- bash`")
	}
	return err
}

func runnerOptions(surface audit.Surface, reuse runner.Reuse, line flags.Line) runner.Options {
	return runner.Options{Surface: surface, Reuse: reuse, Auto: line.Has(autoFlag), Warn: func(text string) { notice.Warn(os.Stderr, text) }}
}
