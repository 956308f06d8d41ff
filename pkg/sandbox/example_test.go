package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

func ExamplePrepare() {
	prepared, err := sandbox.Prepare(policy.Policy{}, sandbox.Command{
		Args:   []string{"tr", "a-z", "A-Z"},
		Stdin:  strings.NewReader("confined\n"),
		Stdout: os.Stdout,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := prepared.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("exit code", result.ExitCode)
	// Output:
	// CONFINED
	// exit code 0
}

// A bad policy is refused before anything runs.
func ExamplePrepare_refused() {
	_, err := sandbox.Prepare(policy.Policy{HiddenPaths: []string{"no-such-file"}}, sandbox.Command{Args: []string{"true"}})
	fmt.Println(policy.AsError(err).Code)
	// Output: invalid_path
}

// With Explain, a result says what the sandbox refused a command that failed.
func ExampleResult() {
	prepared, err := sandbox.Prepare(policy.Policy{Mode: policy.ReadOnly}, sandbox.Command{
		Args:    []string{"touch", "notes.txt"},
		Explain: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := prepared.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, denial := range result.Denials {
		fmt.Println(result.ExitCode, denial.Remedy)
	}
	// Output: 1 this run is read-only; for an agent that may write, allow it with --sandbox workspace-write
}

// Commands in a warm sandbox share its private /tmp.
func ExampleOpen() {
	warm, err := sandbox.Open(policy.Policy{})
	if err != nil {
		log.Fatal(err)
	}
	defer warm.Close()

	for _, script := range []string{"echo hello > /tmp/greeting", "cat /tmp/greeting"} {
		if _, err := warm.Run(context.Background(), sandbox.Command{Args: []string{"sh", "-c", script}, Stdout: os.Stdout}); err != nil {
			log.Print(err)
		}
	}
	// Output: hello
}

// A timeout ends the command and all that it started, daemons included.
func ExampleSandbox_Run_timeout() {
	warm, err := sandbox.Open(policy.Policy{})
	if err != nil {
		log.Fatal(err)
	}
	defer warm.Close()

	result, err := warm.Run(context.Background(), sandbox.Command{
		Args:    []string{"sh", "-c", "setsid sleep 600 & sleep 600"},
		Timeout: 50 * time.Millisecond,
	})
	fmt.Println(result.TimedOut, result.ExitCode, err)
	// Output: true 124 <nil>
}

// Start returns at once, so that the caller can signal or cancel the command.
func ExamplePreparedCommand_Start() {
	prepared, err := sandbox.Prepare(policy.Policy{}, sandbox.Command{Args: []string{"sleep", "600"}})
	if err != nil {
		log.Fatal(err)
	}
	process, err := prepared.Start()
	if err != nil {
		log.Fatal(err)
	}
	process.Cancel()
	result, err := process.Wait()
	fmt.Println(result.Cancelled, result.Signal, err)
	// Output: true terminated <nil>
}

// A program can hold its own use of files to a policy.
func ExampleLook() {
	view, err := sandbox.Look(policy.Policy{})
	if err != nil {
		log.Fatal(err)
	}
	hook, err := view.File(".git/hooks/pre-commit")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(policy.AsError(hook.Replace([]byte("#!/bin/sh\n"))).Code)
	// Output: permission_denied
}
