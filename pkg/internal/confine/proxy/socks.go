package proxy

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"

	"zuno/pkg/internal/text/domain"
)

// The numbers of RFC 1928.
const (
	socksVersion = 5
	socksConnect = 1

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4

	socksSucceeded   = 0
	socksFailed      = 1
	socksNotAllowed  = 2
	socksUnreachable = 4
)

func socksReply(code byte) string {
	return string([]byte{socksVersion, code, 0, socksIPv4, 0, 0, 0, 0, 0, 0})
}

func (p *Proxy) serveSOCKS(ctx context.Context, client peer) {
	_, _ = client.in.Discard(1) // the version, which was peeked at
	if !p.admitsSOCKS(client) {
		return
	}
	t, err := readSOCKSRequest(client.in)
	if err != nil {
		client.sendAndClose(socksReply(socksFailed))
		return
	}
	err = p.tunnel(ctx, client, t, socksReply(socksSucceeded))
	if _, refused := errors.AsType[*refusal](err); refused {
		client.sendAndClose(socksReply(socksNotAllowed))
	} else if err != nil {
		client.sendAndClose(socksReply(socksUnreachable))
	}
}

func readSOCKSRequest(in *bufio.Reader) (domain.Target, error) {
	start, err := readBytes(in, 4)
	if err != nil || start[0] != socksVersion || start[1] != socksConnect {
		return domain.Target{}, errMalformed
	}
	var host []byte
	switch start[3] {
	case socksIPv4:
		host, err = readBytes(in, 4)
	case socksIPv6:
		host, err = readBytes(in, 16)
	case socksName:
		host, err = readCounted(in)
	default:
		err = errMalformed
	}
	if err != nil {
		return domain.Target{}, err
	}
	port, err := readBytes(in, 2)
	if err != nil || binary.BigEndian.Uint16(port) == 0 {
		return domain.Target{}, errMalformed
	}
	if addr, _ := netip.AddrFromSlice(host); start[3] != socksName {
		host = addr.AppendTo(nil)
	}
	return domain.ParseHost(string(host), binary.BigEndian.Uint16(port))
}

func readBytes(in *bufio.Reader, n int) ([]byte, error) {
	bytes := make([]byte, n)
	_, err := io.ReadFull(in, bytes)
	return bytes, err
}

func readCounted(in *bufio.Reader) ([]byte, error) {
	n, err := in.ReadByte()
	if err != nil {
		return nil, err
	}
	return readBytes(in, int(n))
}
