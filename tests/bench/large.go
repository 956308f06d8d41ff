package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func measureLargeWorkspace(b *bench) error {
	workspace, err := b.largeWorkspace("large", "")
	if err != nil {
		return err
	}
	printHeading("Start-up in a large workspace", "Running `/usr/bin/true` in a Git repository of 100,000 files in 1,100 directories.")
	glob := b.zunoRun("--hide", "**/.env*").trial("/usr/bin/true")
	glob.label = "`zuno run --hide '**/.env*'`"
	return b.timeStartup(workspace, glob)
}

func (b *bench) largeWorkspace(name, content string) (string, error) {
	workspace := filepath.Join(b.dir, name)
	if _, err := os.Stat(workspace); err != nil {
		return workspace, b.makeLargeWorkspace(workspace, content)
	}
	return workspace, nil
}

// makeLargeWorkspace gives the tree its name last, so that an interrupted run leaves no partial one.
func (b *bench) makeLargeWorkspace(workspace, content string) error {
	log.Printf("making 100,000 files in %s, once", workspace)
	partial := workspace + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	for i := range 100_000 {
		name := fmt.Sprintf("module%02d/package%d/file%02d.txt", i/1000, i/100%10, i%100)
		if err := writeFile(filepath.Join(partial, name), content); err != nil {
			return err
		}
	}
	if err := b.makeRepository(partial); err != nil {
		return err
	}
	// Otherwise the kernel would write the new files out during the timed runs.
	if err := setUp("sync", "-f", partial); err != nil {
		return err
	}
	return os.Rename(partial, workspace)
}
