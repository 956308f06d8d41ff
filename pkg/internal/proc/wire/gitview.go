package wire

import "strings"

// What a sandbox holds for zuno-guard, where that is mounted in Git's place.
const (
	// GitPrograms has each real git, at its usual path below this one.
	GitPrograms = "/dev/.zuno-git/programs"
	// GitViewFile holds an encoded [GitView].
	GitViewFile = "/dev/.zuno-git/view"
)

// GitView lists the absolute paths that Git cannot treat as it would on the host.
type GitView struct {
	// Masked paths do not show the host's content, and cannot be changed.
	Masked []string
	// Protected paths cannot be changed, or created.
	Protected []string
}

// Encode separates the paths by NUL, and the two lists by an empty path.
func (v GitView) Encode() string {
	return strings.Join(v.Masked, "\x00") + "\x00\x00" + strings.Join(v.Protected, "\x00")
}

// DecodeGitView undoes [GitView.Encode].
func DecodeGitView(text string) GitView {
	masked, protected, _ := strings.Cut(text, "\x00\x00")
	isEnd := func(r rune) bool { return r == 0 }
	return GitView{strings.FieldsFunc(masked, isEnd), strings.FieldsFunc(protected, isEnd)}
}
