package layout

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"zuno/pkg/internal/sys/paths"
)

func (e *entry) respell() { e.Path = asStored(e.Path) }

// asStored respells the last name of an existing path as its directory has it.
// Windows also answers to other cases and to short names such as GIT~1.
func asStored(path string) string {
	dir, name := filepath.Split(path)
	wide, err := windows.UTF16PtrFromString(path)
	if name == "" || err != nil {
		return filepath.FromSlash(path)
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(wide, &found)
	if err != nil {
		return path
	}
	_ = windows.FindClose(search)
	return dir + windows.UTF16ToString(found.FileName[:])
}

// IsAlias reports whether a resolved path may be a second name for a file that
// comparing paths would miss: a stream, a device, a share that the workspace is
// not on, or a name whose ending Windows drops.
func (l *Layout) IsAlias(path string) bool {
	volume := filepath.VolumeName(path)
	if len(volume) != len("C:") && paths.Fold(volume) != paths.Fold(filepath.VolumeName(l.Workspace.Path)) {
		return true
	}
	for name := range strings.SplitSeq(path[len(volume):], `\`) {
		if name != "" && (!filepath.IsLocal(name) || strings.TrimRight(name, ". ") != name) {
			return true
		}
	}
	return false
}

// roamingCredentials count from APPDATA, as do configCredentials.
var roamingCredentials = [...]string{
	"GitHub CLI", "gnupg", `Microsoft\Credentials`, `Microsoft\Protect`, `Microsoft\Crypto`, `Microsoft\Vault`, `Microsoft\UserSecrets`,
	`Microsoft\Windows\PowerShell\PSReadLine`, `NuGet\NuGet.Config`, `postgresql\pgpass.conf`, `terraform.d\credentials.tfrc.json`,
	"terraform.rc", "Thunderbird", "Opera Software",
}

// localCredentials count from LOCALAPPDATA.
var localCredentials = [...]string{
	`Microsoft\Credentials`, `Microsoft\Vault`, `Microsoft\TokenBroker`, `Microsoft\Edge\User Data`, `Google\Chrome\User Data`,
	`Chromium\User Data`, `BraveSoftware\Brave-Browser\User Data`, ".IdentityService", "1Password", "github-copilot", "kiro-cli",
}

func addWindowsCredentials(add func(dir string, names []string)) {
	home := paths.Home()
	add(home, []string{"_netrc"})
	for _, roaming := range [...]string{os.Getenv("APPDATA"), filepath.Join(home, `AppData\Roaming`)} {
		add(roaming, roamingCredentials[:])
		add(roaming, configCredentials[:])
	}
	add(os.Getenv("LOCALAPPDATA"), localCredentials[:])
	add(filepath.Join(home, `AppData\Local`), localCredentials[:])
}
