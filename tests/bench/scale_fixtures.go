package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func itemName(i int) string { return fmt.Sprintf("item%05d", i) }

// shell runs a script in a workspace, as the measuring user.
func (b *bench) shell(workspace, script string) error {
	_, err := b.timeOnce(workspace, &trial{argv: []string{"/bin/sh", "-ec", script}})
	return err
}

func (*bench) addHiddenFiles(workspace string, count int) error {
	paths := make([]string, count)
	for i := range paths {
		paths[i] = "private/" + itemName(i)
		if err := writeFile(filepath.Join(workspace, paths[i]), "secret\n"); err != nil {
			return err
		}
	}
	list, err := json.Marshal(paths)
	return errors.Join(err, writeFile(filepath.Join(workspace, "zuno.json"), `{"sandbox": {"hiddenPaths": `+string(list)+"}}\n"))
}

// addWorktrees keeps them inside the workspace, where each one's .git file needs protecting.
func (b *bench) addWorktrees(workspace string, count int) error {
	return b.shell(workspace, fmt.Sprintf(`git commit -q --allow-empty -m first
		for name in $(seq -f item%%05g 0 %d); do git worktree add -q .worktrees/$name; done`, count-1))
}

// addSubmodules has Git add one submodule and copies that, since Git would take minutes over all.
func (b *bench) addSubmodules(workspace string, count int) error {
	first := itemName(0)
	if err := b.shell(workspace, `git init -q ../library
		git -C ../library commit -q --allow-empty -m first
		git -c protocol.file.allow=always submodule -q add "$PWD/../library" `+first); err != nil {
		return err
	}
	for i := 1; i < count; i++ {
		for _, parent := range []string{workspace, filepath.Join(workspace, ".git/modules")} {
			if err := copyRenamed(parent, first, itemName(i)); err != nil {
				return err
			}
		}
	}
	if err := b.handOver(workspace); err != nil {
		return err
	}
	return b.shell(workspace, fmt.Sprintf(`commit=$(git -C ../library rev-parse HEAD) url=$PWD/../library
		for name in $(seq -f item%%05g 1 %d); do
			printf '[submodule "%%s"]\n\tpath = %%s\n\turl = %%s\n' $name $name "$url" >>.gitmodules
			printf '[submodule "%%s"]\n\turl = %%s\n\tactive = true\n' $name "$url" >>.git/config
			printf '160000 %%s\t%%s\n' $commit $name
		done | git update-index --index-info
		git commit -qam submodules`, count-1))
}

// copyRenamed copies the directory from in parent to the name to, which also replaces it in every file.
func copyRenamed(parent, from, to string) error {
	source := os.DirFS(filepath.Join(parent, from))
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(parent, to, name)
		if entry.IsDir() {
			return os.Mkdir(target, 0o755)
		}
		info, infoErr := entry.Info()
		content, readErr := fs.ReadFile(source, name)
		if err := errors.Join(infoErr, readErr); err != nil {
			return err
		}
		return os.WriteFile(target, []byte(strings.ReplaceAll(string(content), from, to)), info.Mode())
	})
}
