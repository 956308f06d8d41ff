package proxy

import (
	"encoding/base64"
	"io"
	"os"
)

// Open starts the proxy, whose port the sandbox must be told. Stop must follow.
func (g *Gateway) Open() error {
	if len(g.InnerPorts()) == 0 && len(g.publish) == 0 {
		return nil
	}
	// crypto/rand would link much into the helpers.
	source, err := os.Open("/dev/urandom")
	if err != nil {
		return err
	}
	defer source.Close()
	var random [18]byte
	if _, err := io.ReadFull(source, random[:]); err != nil {
		return err
	}
	return g.ServeOnHost(base64.RawURLEncoding.EncodeToString(random[:]))
}
