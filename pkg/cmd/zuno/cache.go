package zuno

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const cacheListUsage = `Usage: zuno cache list

Print each workspace's cache: the disk that it takes with the private home, when
it was last used, the workspace and the cache's directory.`

const cacheCleanUsage = `Usage: zuno cache clean [--all | --workspace DIR]

Remove this workspace's cache and private home. One that a command is using stays,
and the exit code is then 1. The host's own caches are never touched.`

const cacheAllFlag = "--all"

func cacheListSubcommand() subcommand {
	return subcommand{name: "cache list", summary: "show each workspace's cache", usage: cacheListUsage, action: cacheList, flagsOnly: true}
}

func cacheCleanSubcommand() subcommand {
	return subcommand{
		name:    "cache clean",
		summary: "remove this workspace's cache, or all",
		usage:   cacheCleanUsage,
		flags: []flags.Flag{
			{Name: cacheAllFlag, Help: "remove the caches of all workspaces"},
			{Name: config.WorkspaceFlag, Value: "DIR", Help: "remove the cache of DIR, which need not exist any more"},
		},
		action:    cacheClean,
		flagsOnly: true,
	}
}

func cacheList(flags.Syntax, flags.Line) (int, error) {
	entries, err := home.List(home.Store())
	for _, entry := range entries {
		if entry.Workspace != "" && err == nil {
			_, err = fmt.Printf("%8.1f MiB  %s  %s  %s\n", float64(entry.Size())/(1<<20), entry.Used.Format(time.DateTime),
				notice.Plain(entry.Workspace), notice.Plain(entry.Dir))
		}
	}
	return 0, err
}

func cacheClean(_ flags.Syntax, line flags.Line) (exitCode int, err error) {
	if line.Has(cacheAllFlag) && line.Has(config.WorkspaceFlag) {
		return 0, policy.Errorf(policy.UsageError, "%s and %s exclude each other", cacheAllFlag, config.WorkspaceFlag).Hint("give one of them")
	}
	workspace, err := realWorkspace(line)
	if err != nil {
		return 0, err
	}
	entries, err := home.List(home.Store())
	if err != nil {
		return 0, err
	}
	var report strings.Builder
	for _, entry := range entries {
		if !line.Has(cacheAllFlag) && entry.Workspace != filepath.Clean(workspace) {
			continue
		}
		if err := entry.Remove(); err != nil && !errors.Is(err, os.ErrNotExist) {
			fmt.Fprintf(&report, "kept the cache of %q: %s\n", entry.Workspace, notice.Plain(err.Error()))
			exitCode = policy.ExitFault
		} else if entry.Workspace != "" {
			fmt.Fprintf(&report, "removed the cache of %q\n", entry.Workspace)
		}
	}
	if report.Len() == 0 && !line.Has(cacheAllFlag) {
		fmt.Fprintf(&report, "%q has no cache; %s removes those of other workspaces\n", workspace, cacheAllFlag)
	}
	_, err = fmt.Print(report.String())
	return exitCode, err
}
