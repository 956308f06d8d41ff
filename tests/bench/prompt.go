package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const promptLines = 200

func measurePrompt(b *bench) error {
	const line = "/usr/bin/true"
	printHeading("The prompt", fmt.Sprintf("`zuno` from start to exit, given an `export` and then %d lines of `%s` on stdin. "+
		"The shell alone is started once for each line, unconfined.", promptLines, line))
	for _, name := range []string{"dash", "bash", "zsh"} {
		shell, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		whole := &trial{label: "the prompt, with " + name, call: func() error {
			cmd := b.command(b.workspace, []string{filepath.Join(b.bin, "zuno")})
			cmd.Env = append(slices.Clip(cmd.Env), "SHELL="+shell)
			cmd.Stdin = strings.NewReader("export A=1\n" + strings.Repeat(line+"\n", promptLines) + "test $A = 1\n")
			if err := cmd.Run(); err != nil {
				return b.failure(cmd, err)
			}
			return nil
		}}
		alone := &trial{label: name + " alone", call: func() error {
			for range promptLines {
				if err := b.command(b.workspace, []string{shell, "-c", line + "; exit"}).Run(); err != nil {
					return err
				}
			}
			return nil
		}}
		trials := []*trial{whole, alone}
		if err := b.timeInTurn(b.workspace, b.slowRounds(), trials); err != nil {
			return err
		}
		printTimes(trials, "")
		fmt.Printf("\nA line takes %s, of which Zuno adds %s.\n\n", milliseconds(whole.median()/promptLines), milliseconds((whole.median()-alone.median())/promptLines))
	}
	return nil
}
