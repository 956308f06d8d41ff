package explain

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/credentials"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// maxSuspects bounds the paths looked at for one command.
const maxSuspects = 200

// fileDenials reads error messages. A path in one counts only if the sandbox
// would indeed have refused it, and the host would not.
func (f *Failure) fileDenials() (denials []policy.Denial) {
	budget, trace := maxSuspects, ""
	for line := range strings.Lines(f.Output) {
		lower := strings.ToLower(line)
		message := complaint{text: lower, trace: trace}
		if trace = ""; strings.HasPrefix(line, " ") {
			trace = message.trace[max(0, len(message.trace)-maxTrace):] + lower
		}
		if !message.isReadOnly() && !mentions(lower, "permission denied", "eacces", "no such file", "enoent", "resource busy", "not found", "nonexistent") {
			continue
		}
		for i, written := range suspects(line, message.isReadOnly()) {
			if budget--; budget < 0 {
				return denials
			}
			message.text, message.isLikeliest = strings.ReplaceAll(lower, strings.ToLower(written), ""), i == 0
			if denial, ok := f.fileDenial(f.Layout.Locate(f.Start.Dir, written), message); ok {
				denials = append(denials, likely(denial))
				break
			}
		}
	}
	return denials
}

// suspects are the paths that a message may be about, the likeliest first.
// Programs put the one that failed last.
func suspects(line string, bareNames bool) (paths []string) {
	line = strings.NewReplacer("‘", "'", "’", "'", "`", "'", `"`, "'").Replace(strings.TrimSpace(line))
	for rest := line; ; {
		end := strings.LastIndexByte(rest, '\'')
		start := strings.LastIndexByte(rest[:max(end, 0)], '\'')
		if start < 0 {
			break
		}
		paths, rest = append(paths, rest[start+1:end]), rest[:start]
	}
	// Otherwise it is "PROGRAM: VERB PATH: REASON".
	clauses := strings.Split(line, ": ")
	for i, clause := range slices.Backward(clauses) {
		if at := strings.Index(" "+clause, " /"); at >= 0 {
			paths = append(paths, clause[at:])
		} else if words := strings.Fields(clause); bareNames && i == len(clauses)-2 && len(words) > 0 {
			paths = append(paths, words[len(words)-1])
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || len(path) > 4096 || strings.ContainsRune(path, 0) })
}

func (f *Failure) fileDenial(file layout.File, message complaint) (policy.Denial, bool) {
	l, path, readOnly := f.Layout, file.Path, message.isReadOnly()
	var kind fs.FileMode
	if file.Info != nil {
		kind = file.Info.Mode().Type()
	}
	switch {
	case l.IsHidden(path):
		return hiddenRemedy(path).deny("use", path), file.Info != nil || readOnly
	case kind == fs.ModeSocket:
		return allowWith("--allow-socket", path).deny("connect to", path), !l.HasSocket(path) && writable(path)
	case kind&fs.ModeDevice != 0:
		return allowWith("--device", path).deny("open", path), !l.HasDevice(path)
	case l.IsPrivate(path) && !l.IsVisible(path) && !readOnly:
		if file.Info == nil { // it may have been about to be made
			dir := filepath.Dir(path)
			_, outOfSight := f.readDenial(lookup.Follow(dir))
			fix := f.outsideRemedy(path, message)
			if f.creates(message) {
				return fix.after("it is in a private place; ").deny("write to", path), outOfSight && writable(dir)
			}
			return advise("it is in a private place, and the host has no such file in it either; if one was to be made, "+fix.text).deny("find", dir), outOfSight
		}
		return f.readDenial(lookup.Found{File: file})
	case file.Info != nil && !l.IsPrivate(path) && !l.IsVisible(path) && !paths.Within(l.Workspace.Path, path):
		if readOnly || f.creates(message) {
			return f.outsideRemedy(path, message).after("its /tmp is private; ").deny("write to", path), true
		}
		return f.readRemedy(path).deny("find", path), true
	case !readOnly || paths.Within(path, "/proc") || paths.Within(path, "/sys") || (l.IsWritable(path) && !l.IsGuarded(path) && !slices.Contains(f.FilteredLate, path)):
		return policy.Denial{}, false
	}
	if !writable(existing(path)) {
		return advise("you may not write there outside the sandbox either, so no flag helps").deny("write to", path), message.isLikeliest
	}
	return f.writeRemedy(path, message).deny("write to", path), true
}

func hiddenRemedy(path string) remedy {
	if credentials.ShownByStandard(path) {
		return allowWith("--credentials", "standard").after("it is a hidden credential; ")
	}
	return advise("it is hidden, and no flag lifts that")
}
