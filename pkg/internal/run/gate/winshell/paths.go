package winshell

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// Windows paths are kept as Git's shell writes them, C:\Users as /c/Users, so
// that one matcher serves every system. This table is in lower case.
var windowsPaths = trace.PathTable{
	System: []string{
		"/c/windows", "/c/windows/system32", "/c/windows/syswow64", "/c/windows/winsxs", "/c/programdata", "/c/users",
		"/c/program files", "/c/program files (x86)", "/c/progra~1", "/c/progra~2",
		"/bin", "/etc", "/usr", "/usr/bin", // those of Git's shell
	},
	HomeParents: []string{"/c/users"},
	RootHome:    "/c/users/administrator",
	Credentials: []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", "appdata/local/microsoft/credentials",
		"appdata/roaming/microsoft/credentials", "appdata/roaming/microsoft/protect",
		"appdata/roaming/gnupg", "appdata/roaming/gcloud", "appdata/roaming/github cli",
	},
	DeviceDir:   "/dev/",
	Disks:       []string{"physicaldrive", "harddisk", "volume", "sd"},
	RootAliases: []string{"/cygdrive", "/proc/cygdrive"},
	FromNative:  fromWindows,
	ToNative:    toWindows,
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// HasDrive reports whether a path starts as C: does.
func HasDrive(file string) bool { return len(file) >= 2 && isLetter(file[0]) && file[1] == ':' }

// driveOf returns the "/c" of a path in the gate's form, or "".
func driveOf(file string) string {
	if len(file) >= 2 && file[0] == '/' && isLetter(file[1]) && (len(file) == 2 || file[2] == '/') {
		return file[:2]
	}
	return ""
}

// fromWindows puts any spelling of a path in the gate's form.
func fromWindows(r *trace.State, written string) string {
	file, drive := strings.ReplaceAll(written, `\`, "/"), driveOf(r.Dir())
	if _, rest, ok := strings.Cut(file, "::"); ok && r.Syntax == trace.PowerShell { // FileSystem::C:\
		file = rest
	}
	if strings.HasPrefix(file, "//?/") || strings.HasPrefix(file, "//./") {
		switch file = file[len("//?/"):]; {
		case !HasDrive(file):
			return "/dev/" + strings.TrimPrefix(strings.ToLower(file), "globalroot/device/")
		case len(file) == len("C:"):
			return "/dev/volume"
		}
	}
	switch {
	case HasDrive(file):
		letter, rest := "/"+strings.ToLower(file[:1]), file[2:]
		if file = letter + "/" + rest; letter == drive && rest != "" && rest[0] != '/' {
			file = rest // C:name counts from the current directory
		}
	case r.Syntax == trace.PowerShell && strings.HasPrefix(file+"/", "~/"):
		file = r.Home + file[1:]
	case strings.HasPrefix(file, "//"):
		file = "/unc" + file
	case driveOf(written) != "":
		file = strings.ToLower(file[:2]) + file[2:]
	case strings.HasPrefix(written, `\`) || path.IsAbs(file) && r.Syntax != trace.Sh:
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
		file = r.Dir() + "/" + file
	}
	if drive = driveOf(file); drive != "" && argv.Known(file) { // ".." stops at a drive's root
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

// getenv looks up an environment variable in any letter case.
func (r *Reader) getenv(name string) (string, bool) {
	if value, ok := r.Assigned(strings.ToUpper(name)); ok && name != trace.DirVariable && name != trace.ArgsVariable {
		return strings.Join(value, " "), len(value) > 0
	}
	for _, entry := range slices.Backward(r.Env) {
		if key, value, _ := strings.Cut(entry, "="); name != "" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// LookInDir returns the program with the call's name in its own directory,
// where Windows looks before PATH, or "".
func LookInDir(c trace.Call) string {
	if !argv.Known(c.Dir) {
		return c.Args[0].Text
	}
	for extension := range strings.SplitSeq(" .exe .com .bat .cmd", " ") {
		file := toWindows(c.Dir + "/" + c.Args[0].Text + extension)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}
