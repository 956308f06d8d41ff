package proxy

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

var errNoPassword = errors.New("this proxy wants the user name and password that are in $HTTPS_PROXY")

// isPassword takes a time that does not depend on where a guess is wrong.
func (p *Proxy) isPassword(guess []byte) bool {
	if len(guess) != len(p.Password) {
		return false
	}
	var difference byte
	for i, b := range guess {
		difference |= b ^ p.Password[i]
	}
	return difference == 0
}

func (p *Proxy) admitsRequest(r request) bool {
	if p.Password == "" {
		return true
	}
	scheme, encoded, _ := strings.Cut(strings.Join(r.values("Proxy-Authorization"), ","), " ")
	pair, err := base64.StdEncoding.DecodeString(encoded)
	_, guess, _ := strings.Cut(string(pair), ":")
	return err == nil && strings.EqualFold(scheme, "Basic") && p.isPassword([]byte(guess))
}

// admitsSOCKS agrees on a method with a client, and checks its password as in RFC 1929.
func (p *Proxy) admitsSOCKS(client peer) bool {
	const withoutPassword, withPassword = 0, 2
	method := byte(withoutPassword)
	if p.Password != "" {
		method = withPassword
	}
	if methods, err := readCounted(client.in); err != nil || !slices.Contains(methods, method) {
		client.sendAndClose("\x05\xff")
		return false
	}
	_ = client.send(string([]byte{socksVersion, method})) // the next read fails too
	if method == withoutPassword {
		return true
	}
	_, _ = client.in.Discard(1)   // the method's version
	_, _ = readCounted(client.in) // the user, who may be anybody
	if guess, err := readCounted(client.in); err != nil || !p.isPassword(guess) {
		client.sendAndClose("\x01\x01")
		return false
	}
	return client.send("\x01\x00") == nil
}
