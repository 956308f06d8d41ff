package home

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/text/shellparse"
)

// maxVisits bounds the directory changes that are followed in one command.
const maxVisits = 32

// movers are the words that a directory to work in follows.
var movers = [...]string{"cd", "pushd", "-C", "--prefix"}

// Visits lists start, and the directories that a command which starts there says
// it will work in. Any argument may be a script: a wrong guess costs a few stats.
func Visits(start string, args []string) []string {
	dirs, budget := []string{start}, maxVisits
	follow := func(words []string) {
		for i := 1; i < len(words) && budget > 0; i++ {
			if !slices.Contains(movers[:], words[i-1]) {
				continue
			}
			budget--
			// An earlier change may have ended with its subshell, so try from each.
			for _, from := range slices.Backward(dirs) {
				dir := filepath.Join(from, words[i])
				if filepath.IsAbs(words[i]) {
					dir = words[i]
				}
				if exists(dir) {
					dirs = append(dirs, dir)
					break
				}
			}
		}
	}
	follow(args)
	for _, arg := range args {
		if !slices.ContainsFunc(movers[:], func(mover string) bool { return strings.Contains(arg, mover+" ") }) {
			continue
		}
		script, _ := shellparse.Parse(arg) // it need not be one
		shellparse.Walk(script, func(command *shellparse.Command) bool {
			var words []string
			for _, word := range command.Words {
				if text, _ := word.Literal(); text != "--" {
					words = append(words, text)
				}
			}
			follow(words)
			return budget > 0
		})
	}
	return dirs
}

// mentions reports whether one of some programs is a word of a command, or ends a path in it.
func mentions(args []string, programs string) bool {
	for program := range strings.FieldsSeq(programs) {
		for _, arg := range args {
			if !strings.Contains(arg, program) {
				continue
			}
			for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return r <= ' ' || strings.ContainsRune(";&|()`'\"/@", r) }) {
				if word == program {
					return true
				}
			}
		}
	}
	return false
}
