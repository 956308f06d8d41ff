package gate

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
)

// Windows paths are kept as Git's shell writes them, C:\Users as /c/Users, so
// that one matcher serves every system. This table is in lower case.
var windowsPaths = pathTable{
	system: []string{
		"/c/windows", "/c/windows/system32", "/c/windows/syswow64", "/c/windows/winsxs", "/c/programdata", "/c/users",
		"/c/program files", "/c/program files (x86)", "/c/progra~1", "/c/progra~2",
		"/bin", "/etc", "/usr", "/usr/bin", // those of Git's shell
	},
	homeParents: []string{"/c/users"},
	rootHome:    "/c/users/administrator",
	credentials: []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", "appdata/local/microsoft/credentials",
		"appdata/roaming/microsoft/credentials", "appdata/roaming/microsoft/protect",
		"appdata/roaming/gnupg", "appdata/roaming/gcloud", "appdata/roaming/github cli",
	},
	deviceDir:   "/dev/",
	disks:       []string{"physicaldrive", "harddisk", "volume", "sd"},
	rootAliases: []string{"/cygdrive", "/proc/cygdrive"},
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func hasDrive(file string) bool { return len(file) >= 2 && isLetter(file[0]) && file[1] == ':' }

// driveOf returns the "/c" of a path in the gate's form, or "".
func driveOf(file string) string {
	if len(file) >= 2 && file[0] == '/' && isLetter(file[1]) && (len(file) == 2 || file[2] == '/') {
		return file[:2]
	}
	return ""
}

// fromWindows puts any spelling of a path in the gate's form.
func (r *reader) fromWindows(written string) string {
	file, drive := strings.ReplaceAll(written, `\`, "/"), driveOf(r.dir())
	if _, rest, ok := strings.Cut(file, "::"); ok && r.syntax == PowerShell { // FileSystem::C:\
		file = rest
	}
	if strings.HasPrefix(file, "//?/") || strings.HasPrefix(file, "//./") {
		switch file = file[len("//?/"):]; {
		case !hasDrive(file):
			return "/dev/" + strings.TrimPrefix(strings.ToLower(file), "globalroot/device/")
		case len(file) == len("C:"):
			return "/dev/volume"
		}
	}
	switch {
	case hasDrive(file):
		letter, rest := "/"+strings.ToLower(file[:1]), file[2:]
		if file = letter + "/" + rest; letter == drive && rest != "" && rest[0] != '/' {
			file = rest // C:name counts from the current directory
		}
	case r.syntax == PowerShell && strings.HasPrefix(file+"/", "~/"):
		file = r.home + file[1:]
	case strings.HasPrefix(file, "//"):
		file = "/unc" + file
	case driveOf(written) != "":
		file = strings.ToLower(file[:2]) + file[2:]
	case strings.HasPrefix(written, `\`) || path.IsAbs(file) && r.syntax != Sh:
		file = cmp.Or(drive, "/c") + file
	}
	names := strings.Split(file, "/")
	for i, name := range names {
		if name == "*.*" {
			names[i] = "*"
		} else if name != ".." {
			names[i] = strings.TrimRight(name, ". ") // as Windows does
		}
	}
	if names[0] == "" && !path.IsAbs(file) {
		names[0] = "."
	}
	file = strings.Join(names, "/")
	if !path.IsAbs(file) {
		file = r.dir() + "/" + file
	}
	if drive = driveOf(file); drive != "" && known(file) { // ".." stops at a drive's root
		return drive + path.Clean("/"+file[len(drive):])
	}
	return file
}

// toWindows spells a path in the gate's form as Windows does. One that is on no
// drive is "", since even looking at a share contacts its server.
func toWindows(file string) string {
	if driveOf(file) == "" {
		return ""
	}
	return strings.ToUpper(file[1:2]) + `:\` + strings.ReplaceAll(strings.TrimPrefix(file[2:], "/"), "/", `\`)
}

// onHost spells a resolved path for the file system.
func (r *reader) onHost(file string) string {
	if r.windows && known(file) {
		return toWindows(file)
	}
	return file
}

// shown spells a path of the table for a message.
func (r *reader) shown(file string) string { return cmp.Or(r.onHost(file), file) }

// fold takes the letter case out of a path, where it means nothing.
func (r *reader) fold(file string) string {
	if r.windows {
		return strings.ToLower(file)
	}
	return file
}

// startOnWindows takes the starting directory and the profile from c.
func (r *reader) startOnWindows(c Command) {
	r.windows, r.paths = true, &windowsPaths
	r.values[dirVariable] = []string{r.resolve(c.Dir)}
	r.home = r.paths.rootHome
	if profile, ok := r.windowsVariable("USERPROFILE"); ok {
		r.home = r.resolve(profile)
	}
	if _, ok := getenv(c.Env, "HOME"); !ok { // Git's shell supplies it
		r.values["HOME"] = []string{r.home}
	}
}

// windowsVariable looks up an environment variable in any letter case.
func (r *reader) windowsVariable(name string) (string, bool) {
	if value, ok := r.values[strings.ToUpper(name)]; ok && name != dirVariable && name != argsVariable {
		return strings.Join(value, " "), len(value) > 0
	}
	for _, entry := range slices.Backward(r.env) {
		if key, value, _ := strings.Cut(entry, "="); name != "" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// lookBeside returns the program with the call's name in its own directory,
// where Windows looks before PATH, or "".
func lookBeside(c call) string {
	if !known(c.dir) {
		return c.args[0].text
	}
	for extension := range strings.SplitSeq(" .exe .com .bat .cmd", " ") {
		file := toWindows(c.dir + "/" + c.args[0].text + extension)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
