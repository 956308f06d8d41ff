package cover

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/settings"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/filter"
)

// The file has no cover during the search, so these keep that short.
const (
	maxTemplates    = 100
	maxTemplateSize = 64 << 10
	maxShellMemory  = 8 << 20
	maxValues       = 200
	// maxCommands bounds a warm sandbox's commands that are remembered.
	maxCommands = 16
)

// Tell notes the arguments and variables of a command that is about to start.
func (k *Keeper) Tell(args, env []string) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	given := &k.late.given
	*given = append((*given)[max(len(*given)-2*maxCommands, 0):], args, env)
}

// search is for some values, of which it keeps those that have not been found.
type search []filter.Value

func (s *search) in(text []byte) {
	*s = slices.DeleteFunc(*s, func(value filter.Value) bool { return bytes.Contains(text, []byte(spelling(value))) })
}

// spelling adds its name to a value that is short enough to occur anywhere by chance.
func spelling(value filter.Value) string {
	if len(value.Text) < 10 {
		return value.Before + value.Text
	}
	return value.Text
}

// sandboxHas reports whether commands have every one of the values from somewhere other
// than the file at path, whose earlier text they could read.
func (k *Keeper) sandboxHas(values []filter.Value, path, earlier string) bool {
	if len(values) == 0 || len(values) > maxValues {
		return false
	}
	s := search(slices.Clone(values))
	s.in([]byte(earlier))
	s.in([]byte(k.late.own))
	for _, words := range k.late.given {
		s.in([]byte(strings.Join(words, "\x00")))
	}
	k.searchTemplates(&s, filepath.Dir(path))
	k.searchShells(&s)
	return len(s) == 0
}

// searchTemplates reads, as commands see them, the files in dir that are older than the sandbox.
func (k *Keeper) searchTemplates(s *search, dir string) {
	root, err := os.Open(k.sandbox.Root)
	if err != nil {
		return
	}
	defer root.Close()
	entries := slices.DeleteFunc(lookup.List(dir), func(entry os.DirEntry) bool { return !entry.Type().IsRegular() })
	for _, entry := range entries[:min(len(entries), maxTemplates)] {
		path := filepath.Join(dir, entry.Name())
		if len(*s) == 0 {
			return
		} else if file, _, err := safefile.OpenIn(root, path); err == nil {
			text, _ := io.ReadAll(io.LimitReader(file, maxTemplateSize)) // then less is found
			if info, err := file.Stat(); err == nil && k.isOlder(path, info) {
				s.in(text)
			}
			_ = file.Close() // it was only read
		}
	}
}

// isOlder is exact for a .env, which may have been made while the sandbox was built.
func (k *Keeper) isOlder(path string, info os.FileInfo) bool {
	if !settings.InProject(filepath.Base(path)) {
		return changeTime(info) < k.started.UnixNano()
	}
	first, _ := k.layout.AsScreened(path)
	return first.Info != nil && isUnchanged(first.Info, info)
}

// searchShells finds what a script spells out or has generated.
func (k *Keeper) searchShells(s *search) {
	room := int64(maxShellMemory)
	for _, entry := range lookup.List(k.sandbox.Root + "/proc") {
		process := k.sandbox.Root + "/proc/" + entry.Name()
		if pid, _ := strconv.Atoi(entry.Name()); pid <= 1 || len(*s) == 0 {
			continue
		}
		program, _ := os.Readlink(process + "/exe") // it may have ended
		if !slices.Contains([]string{"sh", "dash", "bash", "zsh", "ksh", "busybox"}, filepath.Base(program)) {
			continue
		}
		regions, _ := os.ReadFile(process + "/maps")
		memory, err := os.Open(process + "/mem")
		if err != nil {
			continue
		}
		for line := range strings.Lines(string(regions)) {
			var start, end int64
			if _, err := fmt.Sscanf(line, "%x-%x rw", &start, &end); err == nil && end-start <= room {
				room -= end - start
				text := make([]byte, end-start)
				size, _ := memory.ReadAt(text, start) // it may have been freed
				s.in(text[:size])
			}
		}
		_ = memory.Close() // it was only read
	}
}
