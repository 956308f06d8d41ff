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
	cleanScripts = "clean scripts for "
	// maxClean is the number from which the note forgets the files that are not in use.
	maxClean = 1000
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
	self, _ := os.Executable() // another program or build may have other rules
	rules, options := b.follow(self).Version(), filter.Options{Shell: true, Program: true}
	note, _ := notes.Read(cleanScripts+self, rules)
	known := strings.Fields(note)
	var clean []string
	hasNews := false
	for _, file := range b.scripts {
		s, version := b.newScreen(file, options), file.Version()
		if s == nil {
			continue
		}
		if _, s.isClean = slices.BinarySearch(known, version); !s.isClean {
			s.read(file, &b.resolver)
			// One that carries an archive would be damaged.
			s.isClean = !s.unread && (strings.Contains(s.text, "\x00") || filter.Apply(s.text, options) == s.text)
			hasNews = hasNews || (s.isClean && version != "")
		}
		if s.isClean {
			clean = append(clean, version)
		}
	}
	if hasNews && len(known) < maxClean {
		clean = append(clean, known...)
	}
	if hasNews {
		slices.Sort(clean)
		notes.Write(cleanScripts+self, rules, strings.Join(slices.Compact(clean), " "))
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
