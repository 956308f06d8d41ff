//go:build unix

package main

import (
	"context"
	"os"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/sandbox"
)

// warm takes zuno-shell's command line, and runs the command as the second of a warm sandbox.
func warm(args []string) error {
	syntax := flags.Syntax{Command: "testaid warm", Flags: config.PolicyFlags()}
	os.Exit(syntax.Run(args, os.Stdout, os.Stderr, func(line flags.Line) (int, error) {
		settings, err := config.LoadFlags(line)
		if err != nil {
			return 0, err
		}
		s, err := sandbox.Open(settings.Policy)
		if err != nil {
			return 0, err
		}
		defer s.Close()
		if _, err := s.Run(context.Background(), sandbox.Command{Args: []string{"true"}}); err != nil {
			return 0, err
		}
		result, err := s.Run(context.Background(), sandbox.Command{Args: line.Operands, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
		return result.ExitCode, foreground.Report(client.Result(result), err)
	}))
	return nil
}
