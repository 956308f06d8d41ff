package gitgrant

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/text/filter"
)

// versions are the texts of one config file.
type versions struct {
	// original is the real file when the command began, and shown what the command got.
	original, shown string
	// edited is what the command made of that, and current is the real file now.
	edited, current string
}

// leftOut lists the keys whose changes were not merged, by the reason.
type leftOut struct{ unsafe, standIns, contested []string }

// settings has the entries of each key, in order.
type settings map[string][]gitfiles.Entry

func byKey(entries []gitfiles.Entry) settings {
	all := settings{}
	for _, e := range entries {
		all[e.Key()] = append(all[e.Key()], e)
	}
	return all
}

func sameValue(a, b gitfiles.Entry) bool { return a.Value == b.Value && a.Implicit == b.Implicit }

func sameValues(a, b []gitfiles.Entry) bool { return slices.EqualFunc(a, b, sameValue) }

// merge gives the current file the command's safe changes, key by key. Only parsed
// names and values cross over, never the command's own text.
func merge(v versions, isPlanted func(address string) bool) (merged string, left leftOut, err error) {
	var parsed [4][]gitfiles.Entry
	for i, text := range [...]string{v.original, v.shown, v.edited, v.current} {
		if parsed[i], err = gitfiles.Parse(text); err != nil {
			return "", left, err
		}
	}
	original, shown, edited, current := byKey(parsed[0]), byKey(parsed[1]), byKey(parsed[2]), byKey(parsed[3])
	standIns := findStandIns(parsed[0], parsed[1])
	// A remote's name is an address too, and is a path unless the remote exists.
	isUnsafe := func(e gitfiles.Entry) bool {
		address := e.LocalRemote()
		if !e.IsSafe() || address == "" || address == "." || e.Section == "submodule" {
			return !e.IsSafe()
		}
		if urls := edited["remote."+address+".url"]; !strings.HasSuffix(e.Name, "url") && len(urls) > 0 {
			return !sameValues(urls, shown["remote."+address+".url"]) && slices.ContainsFunc(urls, func(url gitfiles.Entry) bool {
				return !url.IsSafe() || (url.LocalRemote() != "" && isPlanted(url.LocalRemote()))
			})
		}
		return isPlanted(address)
	}
	var changes []change
	seen := map[string]bool{}
	for _, e := range slices.Concat(parsed[2], parsed[1]) {
		key := e.Key()
		if seen[key] {
			continue
		}
		if seen[key] = true; sameValues(shown[key], edited[key]) {
			continue
		}
		wanted, restored := standIns.restore(edited[key])
		switch {
		case sameValues(current[key], wanted):
		// Taking a setting away can run a program too, if it was what turned hooks off.
		case slices.ContainsFunc(edited[key], isUnsafe) || slices.ContainsFunc(shown[key], func(e gitfiles.Entry) bool { return !e.IsSafe() }):
			left.unsafe = append(left.unsafe, key)
		case !restored:
			left.standIns = append(left.standIns, key)
		case !sameValues(current[key], original[key]):
			left.contested = append(left.contested, key)
		default:
			changes, current[key] = append(changes, change{current[key], wanted}), wanted
		}
	}
	merged = apply(v.current, parsed[3], changes)
	result, err := gitfiles.Parse(merged)
	got, count := byKey(result), 0
	for key, entries := range current {
		if count += len(entries); !sameValues(got[key], entries) {
			count = -1
			break
		}
	}
	if err != nil || count != len(result) {
		return "", left, errors.New("its layout is too unusual to edit")
	}
	return merged, left, nil
}

// standIn is an entry whose credential the command did not see.
type standIn struct{ real, shown gitfiles.Entry }

type standIns []standIn

func findStandIns(original, shown []gitfiles.Entry) (found standIns) {
	for i := range min(len(original), len(shown)) {
		if original[i].Value != shown[i].Value {
			found = append(found, standIn{original[i], shown[i]})
		}
	}
	return found
}

// restore puts the real value back where a whole one was only moved, as by `git remote
// rename`. It fails for any other use of a stand-in, which could send the credential elsewhere.
func (s standIns) restore(entries []gitfiles.Entry) (restored []gitfiles.Entry, ok bool) {
	for _, e := range entries {
		moved := slices.DeleteFunc(slices.Clone(s), func(in standIn) bool {
			return in.shown.Section != e.Section || in.shown.Name != e.Name || in.shown.Value != e.Value
		})
		// Two credentials can have one stand-in.
		if own := slices.IndexFunc(moved, func(in standIn) bool { return in.shown.Key() == e.Key() }); own >= 0 || len(moved) == 1 {
			e.Value = moved[max(own, 0)].real.Value
		} else if strings.Contains(e.Key()+"="+e.Value, filter.StandIn) {
			return entries, false
		}
		restored = append(restored, e)
	}
	return restored, true
}

// change replaces the entries of one key.
type change struct{ old, wanted []gitfiles.Entry }

// splice replaces a part of a text.
type splice struct {
	start, end int
	text       string
}

// apply edits text in place, so that its comments and order stay.
func apply(text string, entries []gitfiles.Entry, changes []change) string {
	ends := map[string]int{} // of the last line in each section
	for _, e := range entries {
		ends[header(e)] = e.End
	}
	var splices []splice
	var added []string
	sections, emptied := map[string][]string{}, map[string]bool{}
	for _, c := range changes {
		for i, old := range c.old {
			if i >= len(c.wanted) {
				splices, emptied[header(old)] = append(splices, cut(text, old)), true
			} else if !sameValue(old, c.wanted[i]) {
				splices = append(splices, splice{old.Start, old.End, line(c.wanted[i])})
			}
		}
		for _, e := range c.wanted[min(len(c.old), len(c.wanted)):] {
			name := header(e)
			if end, exists := ends[name]; exists {
				end += len(lineBreakAt(text, end))
				splices = append(splices, splice{end, end, "\t" + line(e) + "\n"})
				continue
			}
			if sections[name] == nil {
				added = append(added, name)
			}
			sections[name] = append(sections[name], "\t"+line(e)+"\n")
		}
	}
	for _, name := range added {
		splices = append(splices, splice{len(text), len(text), name + "\n" + strings.Join(sections[name], "")})
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	at := 0
	for _, s := range splices {
		out.WriteString(text[at:s.start])
		if at = s.end; s.start == s.end && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n')
		}
		out.WriteString(s.text)
	}
	return withoutEmptySections(out.String()+text[at:], emptied)
}

func lineBreakAt(text string, at int) string {
	for _, lineBreak := range [...]string{"\n", "\r\n"} {
		if strings.HasPrefix(text[at:], lineBreak) {
			return lineBreak
		}
	}
	return ""
}

// cut takes out an entry, and its line if it has that to itself.
func cut(text string, e gitfiles.Entry) splice {
	if before := strings.TrimRight(text[:e.Start], " \t"); strings.HasSuffix(before, "\n") {
		return splice{start: len(before), end: e.End + len(lineBreakAt(text, e.End))}
	}
	return splice{start: e.Start, end: e.End}
}

func withoutEmptySections(text string, headers map[string]bool) string {
	var out strings.Builder
	rest := text
	for line := range strings.Lines(text) {
		rest = rest[len(line):]
		if !headers[strings.TrimRight(line, "\r\n")] || (rest != "" && rest[0] != '[') {
			out.WriteString(line)
		}
	}
	return out.String()
}

func header(e gitfiles.Entry) string {
	if e.Subsection == "" {
		return "[" + e.Section + "]"
	}
	return "[" + e.Section + ` "` + strings.ReplaceAll(strings.ReplaceAll(e.Subsection, `\`, `\\`), `"`, `\"`) + `"]`
}

func line(e gitfiles.Entry) string {
	if e.Implicit {
		return e.Name
	}
	value := e.Value
	for _, escape := range [...][2]string{{`\`, `\\`}, {`"`, `\"`}, {"\n", `\n`}, {"\t", `\t`}, {"\b", `\b`}} {
		value = strings.ReplaceAll(value, escape[0], escape[1])
	}
	if value != strings.TrimSpace(value) || strings.ContainsAny(value, "#;\r") {
		value = `"` + value + `"`
	}
	return e.Name + " = " + value
}
