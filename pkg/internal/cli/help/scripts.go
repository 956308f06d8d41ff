package help

import (
	_ "embed" // for the scripts

	"zuno/pkg/internal/text/flags"
)

var (
	//go:embed zuno.bash
	bashScript string
	//go:embed zuno.zsh
	zshScript string
	//go:embed zuno.fish
	fishScript string
)

// Shells lists the shells that [Script] knows.
func Shells() []string { return []string{"bash", "zsh", "fish"} }

// Script is the text that teaches a shell to complete zuno.
func Script(shell string) (string, error) {
	i, err := flags.Choose("the shell", shell, Shells())
	if err != nil {
		return "", err
	}
	return [...]string{bashScript, zshScript, fishScript}[i], nil
}
