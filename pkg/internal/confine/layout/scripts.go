package layout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/notes"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/filter"
)

// Toolchains and shell plugins have megabytes of script, and hardly ever a credential.
// So a note lists the versions of the files that the filter left as they were.

const (
	cleanScripts = "clean scripts"
	// maxCleanNote is the size from which the note forgets the files that are not in use.
	maxCleanNote = 64 << 10
	// maxStartUp is the size from which a toolchain's script is a program, and no setting.
	maxStartUp = 32 << 10
)

// FilterScript implements [toolchain.View].
func (b *builder) FilterScript(file File) {
	if file.Info != nil && file.Info.Mode().IsRegular() {
		b.scripts = append(b.scripts, file)
	}
}

// screenScripts comes last, since a script that is also a setting is screened as that.
func (b *builder) screenScripts() {
	if len(b.scripts) == 0 {
		return
	}
	self, _ := os.Executable() // another build may have other rules
	rules, options := b.follow(self).Version(), filter.Options{Shell: true, Program: true}
	known, _ := notes.Read(cleanScripts, rules)
	var kept, added string
	for _, file := range b.scripts {
		s, entry := b.newScreen(file, options), "<"+file.Version()+">"
		if s == nil {
			continue
		}
		if strings.Contains(known, entry) {
			kept += entry
			continue
		}
		// One that carries an archive would be damaged.
		if s.read(file, &b.resolver); !s.unread && (strings.Contains(s.text, "\x00") || filter.Apply(s.text, options) == s.text) {
			if s.text = ""; entry != "<>" {
				added += entry
			}
		}
	}
	if len(known) > maxCleanNote {
		known = kept
	}
	if added != "" {
		notes.Write(cleanScripts, rules, known+added)
	}
}

// isToolchainsProgram spots such a script as nvm.sh.
func (b *builder) isToolchainsProgram(file File) bool {
	over := b.tree.claimOver(mount.Readable, file.Path)
	return file.Info != nil && file.Info.Size() >= maxStartUp && over != nil && !over.Configured
}

// hideHistory reports whether a directory of a shell's code is a clone. Its Git
// directory has the login that fetched it, and each file as it was committed.
func (b *builder) hideHistory(dir File) bool {
	git := b.follow(lookup.Join(dir.Path, ".git"))
	if git.IsDir() && len(git.Links) == 0 && !b.IsUntrusted(git.Path) && !paths.Within(b.Workspace.Path, dir.Path) {
		b.Hide(git)
	}
	return git.Info != nil
}

// screenPlugin takes the scripts and settings of a clone.
func (b *builder) screenPlugin(dir string) {
	for _, entry := range b.List(dir) {
		switch name := entry.Name(); {
		case len(b.scripts) > maxScreens:
			return
		case entry.IsDir():
			if name != ".git" && !slices.Contains([]string{"test", "tests", "test-data", "spec"}, name) {
				b.screenPlugin(lookup.Join(dir, name))
			}
		case isProjectFile(name, false):
			b.screen(b.follow(lookup.Join(dir, name)).File, filter.Options{})
		case slices.Contains([]string{".sh", ".bash", ".zsh", ".fish", ".zsh-theme", ".env", ".local", ".conf"}, filepath.Ext(name)):
			b.FilterScript(b.follow(lookup.Join(dir, name)).File)
		}
	}
}
