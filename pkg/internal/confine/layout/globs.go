package layout

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// globSet is the patterns that share one walk.
type globSet struct {
	dir      string
	patterns []glob.Pattern
	kinds    []mount.Kind
	// texts are the patterns as the policy gives them.
	texts []string
}

// below is the set as it applies in dir, which is s.dir or lies in it.
func (s globSet) below(dir string) globSet {
	for name, upTo := range names(dir) {
		if len(upTo) <= len(s.dir) {
			continue
		}
		next := globSet{dir: upTo}
		for i, pattern := range s.patterns {
			for _, rest := range pattern.Below(name) {
				next.patterns, next.kinds = append(next.patterns, rest), append(next.kinds, s.kinds[i])
			}
		}
		s = next
	}
	return s
}

// claimGlobs hides and protects what the policy's patterns match.
func (b *builder) claimGlobs() error {
	var sets []globSet
	for kind, list := range map[mount.Kind][]string{mount.Hidden: b.policy.HiddenPaths, mount.Protected: b.policy.ProtectedPaths} {
		for _, text := range list {
			if !glob.Is(text) {
				continue
			}
			dir, pattern := glob.Split(glob.Anchor(text))
			found := b.follow(lookup.Join(b.Workspace.Path, dir))
			if link, _ := b.plantedLink(found); link != "" && b.policy.Confined() {
				_, err := b.configured(kind.String()+" path", dir)
				return err
			}
			i := slices.IndexFunc(sets, func(set globSet) bool { return set.dir == found.Path })
			if i < 0 {
				i, sets = len(sets), append(sets, globSet{dir: found.Path})
			}
			sets[i].patterns, sets[i].kinds = append(sets[i].patterns, pattern), append(sets[i].kinds, kind)
			sets[i].texts = append(sets[i].texts, text)
		}
	}
	for _, set := range sets {
		matches, read := glob.Expand(set.dir, set.patterns)
		b.walked = append(b.walked, read...)
		for _, match := range matches {
			b.claimMatch(set.kinds[match.Pattern], match.Path)
		}
		b.claimDraftsMatches(set)
		// A misspelt path must not pass for a glob that matches nothing.
		for i, text := range set.texts {
			if glob.LooksLiteral(text) && !slices.ContainsFunc(matches, func(m glob.Match) bool { return m.Pattern == i }) {
				claim := b.hidePath
				if set.kinds[i] == mount.Protected {
					claim = b.protectConfigured
				}
				if err := claim(text); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *builder) claimMatch(kind mount.Kind, path string) {
	found := b.follow(path)
	// A directory that cannot be searched stands for what is in it.
	for _, upTo := range names(filepath.Dir(path)) {
		if dir := b.follow(upTo); dir.IsDir() && dir.Info.Mode()&0o100 == 0 {
			found = dir
			break
		}
	}
	b.keepLinks(found.Links)
	// A link is the repository's word, so it cannot take the whole workspace away.
	if found.Info != nil && (found.IsDir() || found.Info.Mode().IsRegular()) && (len(found.Links) == 0 || !paths.Within(b.Workspace.Path, found.Path)) {
		b.claim(Mount{Kind: kind, Source: found.File, Configured: true})
	}
}

func withoutGlobs(list []string) []string { return slices.DeleteFunc(slices.Clone(list), glob.Is) }

// hideConfigured hides the paths that the policy spells out.
func (b *builder) hideConfigured() error {
	for _, path := range withoutGlobs(b.policy.HiddenPaths) {
		if err := b.hidePath(path); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) hidePath(path string) error {
	found := b.follow(lookup.Join(b.Workspace.Path, path))
	if link, _ := b.plantedLink(found); link == "" && errors.Is(found.Err, fs.ErrNotExist) && (slices.Contains(b.policy.OptionalPaths, path) || b.draftHas(found.Path)) {
		b.claim(Mount{Kind: mount.Hidden, Source: found.File, Configured: true, Lasting: true})
		return nil
	}
	return b.claimConfigured(mount.Hidden, "hidden path", []string{path})
}
