package httpapi

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

const tokenVariable = "ZUNO_SERVER_TOKEN"

// findToken returns the operator's token, or a new one and the file that holds it.
// Each server has its own, since another may have a wider policy.
func findToken() (token, file string, err error) {
	if token = os.Getenv(tokenVariable); token != "" {
		if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return "", "", policy.Errorf(policy.InvalidConfig, "%s holds a space, a line break or a character that is not ASCII", tokenVariable).
				Hint("use printable ASCII, or unset it to have a token made")
		}
		return token, "", nil
	}
	token = rand.Text()
	// The variable is scrubbed from every command, and its value redacted from their output.
	if err = os.Setenv(tokenVariable, token); err == nil {
		file, err = saveToken(token)
	}
	if err != nil {
		return "", "", policy.Errorf(policy.IOError, "the token cannot be saved: %v", err).
			Hint("point ZUNO_STATE_DIR at a directory that you can write to, or set %s", tokenVariable)
	}
	return token, file, nil
}

func saveToken(token string) (path string, err error) {
	dir := paths.StateDir()
	if dir == "" {
		return "", errors.New("there is no state directory")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "serve-*.token")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(token + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first fault is the one to report
	}
	return file.Name(), err
}
