package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	secretValue       = "Vq7mRx2Lp9Tz4Kb8Nc3Wd6Hf1Js5Gy0A"
	secretRequests    = 2000
	secretConnections = 200
)

// srtSecretSettings end TLS, and swap one variable for one host.
const srtSecretSettings = `"allowedDomains": ["127.0.0.1"], "deniedDomains": [], "tlsTerminate": {}},
  "credentials": {"envVars": [{"name": "BENCH_KEY", "mode": "mask", "injectHosts": ["127.0.0.1"]}]}`

// measureSecret has a server that refuses any request without the real value.
func measureSecret(b *bench) error {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secretValue {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(make([]byte, 1024)) // curl reports a short body
	}))
	defer server.Close()
	roots := filepath.Join(b.home, "roots.pem")
	if err := writeFile(roots, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))); err != nil {
		return err
	}
	defer func(env []string) { b.env = env }(b.env)
	b.env = append(slices.Clip(b.env), "BENCH_KEY="+secretValue)

	printHeading("Start-up with a secret", "Running `/usr/bin/true`.")
	named := b.zunoRun("--secret", "BENCH_KEY@never-looked-up.invalid")
	named.label = "`zuno run --secret`"
	trials := []*trial{named.trial("/usr/bin/true"), b.zunoRun().trial("/usr/bin/true")}
	if err := b.timeInTurn(b.workspace, b.rounds, trials); err != nil {
		return err
	}
	printTimes(trials, b.zunoRun().label)

	b.env = append(b.env, "SSL_CERT_FILE="+roots, "NODE_EXTRA_CA_CERTS="+roots)
	named.prefix = b.zunoRun("--secret", "BENCH_KEY@"+server.Listener.Addr().String()).prefix
	sandboxes := []sandbox{unconfined(), named}
	for _, peer := range b.peers {
		if strings.HasPrefix(peer.version, "srt ") {
			settings := filepath.Join(b.home, "srt-secret.json")
			if err := writeFile(settings, strings.Replace(srtSettings, `"allowedDomains": [], "deniedDomains": []}`, srtSecretSettings, 1)); err != nil {
				return err
			}
			peer.prefix = slices.Insert(slices.Clone(peer.prefix), len(peer.prefix)-1, "--settings", settings)
			sandboxes = append(sandboxes, peer)
		}
	}
	printHeading("Requests with a secret", fmt.Sprintf(
		"`curl --insecure` through CONNECT to a loopback HTTPS server, for 1 KiB: %d requests on one connection, and %d on one each. Medians of 3.", secretRequests, secretConnections))
	// Otherwise curl would spend most of each connection parsing its roots.
	const options = `--insecure --http1.1 -H "Authorization: Bearer $BENCH_KEY"`
	var rows [][]string
	for _, s := range sandboxes {
		kept, keptErr := b.curlSeconds(s, options, server.URL+"/[1-"+strconv.Itoa(secretRequests)+"]")
		fresh, freshErr := b.curlSeconds(s, options+` -H "Connection: close"`, server.URL+"/[1-"+strconv.Itoa(secretConnections)+"]")
		if err := errors.Join(keptErr, freshErr); err != nil {
			return err
		}
		rows = append(rows, []string{s.label, fmt.Sprintf("%.0f", secretRequests/kept), fmt.Sprintf("%.0f", secretConnections/fresh)})
	}
	printTable([]string{"Sandbox", "Requests a second", "Connections a second"}, rows)
	return nil
}
