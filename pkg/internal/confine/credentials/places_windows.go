package credentials

import (
	"os"
	"path/filepath"

	"zuno/pkg/internal/sys/paths"
)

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
