package credentials

// The well-known places of credentials. A directory is named whole only where
// nothing in it is needed for a build.

// toolCredentials stay visible under the standard setting.
var toolCredentials = [...]string{".ssh", ".aws", ".kube"}

var homeCredentials = [...]string{
	// Clouds, containers and clusters.
	".azure", ".docker", ".oci", ".vault-token", ".boto", ".s3cfg", ".databrickscfg", ".terraformrc",
	".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".fly/config.yml",
	// Keys and password stores.
	".gnupg", ".gpg", ".password-store", ".pki", ".netrc", ".git-credentials", ".pgpass", ".my.cnf", ".Xauthority",
	// Package registries. A file that also has settings is filtered instead.
	".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings-security.xml",
	".conda/aau_token", ".mamba/auth",
	".composer/auth.json", ".huggingface/token", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	// Browsers and mail.
	".mozilla", ".thunderbird", ".librewolf", "snap/firefox", "snap/chromium",
	".var/app/org.mozilla.firefox", ".var/app/com.google.Chrome", ".var/app/org.chromium.Chromium",
	// Coding agents. Their directories also hold worktrees.
	".claude/.credentials.json", ".claude.json", ".claude.json.backup", ".claude/backups", ".codex/auth.json", ".gemini/oauth_creds.json",
	// Shell histories hold whatever was ever typed.
	".bash_history", ".zsh_history",
}

// oftenReplaced are files that their programs replace all the time.
var oftenReplaced = [...]string{".claude.json", ".bash_history", ".zsh_history", "fish_history"}

// configCredentials count from XDG_CONFIG_HOME.
var configCredentials = [...]string{
	"gcloud", "gh", "hub", "glab-cli", "doctl", "rclone", "op", "sops", "keepassxc", "Bitwarden", "Bitwarden CLI", "1Password",
	"git/credentials", "containers/auth.json", "helm/registry", "composer/auth.json", "pypoetry/auth.toml",
	"google-chrome", "chromium", "BraveSoftware", "microsoft-edge", "vivaldi", "opera", "mozilla",
	"github-copilot", "cursor/auth.json",
}

// dataCredentials count from XDG_DATA_HOME.
var dataCredentials = [...]string{
	"keyrings", "kwalletd", "gopass", "python_keyring", "uv/credentials", "opencode/auth.json", "kiro-cli", "amazon-q", "fish/fish_history",
}

// libraryCredentials count from ~/Library, on macOS.
var libraryCredentials = [...]string{
	"Keychains", "Cookies", "HTTPStorages", "Safari", "Mail", "Messages", "Accounts", "Thunderbird",
	"Containers/com.apple.Safari", "Containers/com.bitwarden.desktop", "Group Containers/2BUA8C4S2C.com.1password",
	"Preferences/pypoetry/auth.toml", "Preferences/helm/registry",
}

// applicationCredentials count from ~/Library/Application Support.
var applicationCredentials = [...]string{
	"Google/Chrome", "Chromium", "BraveSoftware", "Microsoft Edge", "Vivaldi", "com.operasoftware.Opera", "Arc", "Firefox", "librewolf",
	"1Password", "Bitwarden", "Bitwarden CLI", "KeePassXC", "sops", "doctl", "glab-cli", "pypoetry/auth.toml", "kiro-cli", "amazon-q",
}

var macCredentials = [...]string{"/Library/Keychains", "/var/db/SystemKey", "/var/db/dslocal"}

var containerCredentials = [...]string{"/run/secrets", "/var/run/secrets", "/run/credentials"}

// systemCredentials matter when Zuno runs as root, who owns them.
var systemCredentials = [...]string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private",
	"/etc/ssh/ssh_host_rsa_key", "/etc/ssh/ssh_host_ecdsa_key", "/etc/ssh/ssh_host_ed25519_key",
}

// movedCredentials are at the path in a variable, or at name below it.
var movedCredentials = [...]struct {
	variable, name string
	tool           bool // belongs with toolCredentials
}{
	{variable: "AWS_SHARED_CREDENTIALS_FILE", tool: true},
	{variable: "AWS_WEB_IDENTITY_TOKEN_FILE", tool: true},
	{variable: "KUBECONFIG", tool: true},
	{variable: "GOOGLE_APPLICATION_CREDENTIALS"},
	{variable: "CLOUDSDK_CONFIG"},
	{variable: "AZURE_CONFIG_DIR"},
	{variable: "GNUPGHOME"},
	{variable: "PASSWORD_STORE_DIR"},
	{variable: "GH_CONFIG_DIR"},
	{variable: "NETRC"},
	{variable: "UV_CREDENTIALS_DIR"},
	{variable: "HF_TOKEN_PATH"},
	{variable: "HF_HOME", name: "token"},
	{variable: "HF_HOME", name: "stored_tokens"},
	{variable: "XDG_CACHE_HOME", name: "huggingface/token"},
	{variable: "XDG_CACHE_HOME", name: "huggingface/stored_tokens"},
	{variable: "CLAUDE_CONFIG_DIR", name: "backups"},
	{variable: "XAUTHORITY"},
	{variable: "DOCKER_CONFIG", name: "config.json"},
	{variable: "CARGO_HOME", name: "credentials.toml"},
	{variable: "CARGO_HOME", name: "credentials"},
	{variable: "CODEX_HOME", name: "auth.json"},
	{variable: "CLAUDE_CONFIG_DIR", name: ".credentials.json"},
	{variable: "XDG_RUNTIME_DIR", name: "containers/auth.json"},
}
