package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	proxyMebibytes   = 1024
	proxyConnections = 2000
)

// measureProxy times curl inside each sandbox, so that start-up is no part of a figure.
func measureProxy(b *bench) error {
	server := httptest.NewServer(http.HandlerFunc(serveZeros))
	defer server.Close()
	address := server.Listener.Addr().(*net.TCPAddr).String()
	zuno := sandbox{label: "`zuno run --allow-domain`", prefix: []string{filepath.Join(b.bin, "zuno"), "run", "--allow-domain", address, "--"}}

	printHeading("Start-up with allowed domains", "Running `/usr/bin/true`. The second row also has a relay, since its entry is a loopback port.")
	named := sandbox{label: "with a name", prefix: []string{zuno.prefix[0], "run", "--allow-domain", "never-looked-up.invalid", "--"}}
	trials := []*trial{named.trial("/usr/bin/true"), zuno.trial("/usr/bin/true"), b.zunoRun().trial("/usr/bin/true")}
	if err := b.timeInTurn(b.workspace, b.rounds, trials); err != nil {
		return err
	}
	printTimes(trials, b.zunoRun().label)

	sandboxes := []sandbox{unconfined(), zuno}
	for _, peer := range b.peers {
		if strings.HasPrefix(peer.version, "srt ") {
			settings := filepath.Join(b.home, "srt-proxy.json")
			if err := writeFile(settings, strings.Replace(srtSettings, `"allowedDomains": []`, `"allowedDomains": ["127.0.0.1"]`, 1)); err != nil {
				return err
			}
			peer.prefix = slices.Insert(slices.Clone(peer.prefix), len(peer.prefix)-1, "--settings", settings)
			sandboxes = append(sandboxes, peer)
		}
	}
	printHeading("Proxy", fmt.Sprintf("curl through CONNECT to a loopback server: %d MiB at once, and %d connections in turn. Medians of 3.", proxyMebibytes, proxyConnections))
	var rows [][]string
	for _, s := range sandboxes {
		bulk, bulkErr := b.curlSeconds(s, "", server.URL+"/bulk")
		many, manyErr := b.curlSeconds(s, "", fmt.Sprintf("%s/[1-%d]", server.URL, proxyConnections))
		if err := errors.Join(bulkErr, manyErr); err != nil {
			return err
		}
		rows = append(rows, []string{s.label, fmt.Sprintf("%.0f", proxyMebibytes/bulk), fmt.Sprintf("%.0f", proxyConnections/many)})
	}
	printTable([]string{"Sandbox", "MiB a second", "Connections a second"}, rows)
	return nil
}

func serveZeros(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/bulk" {
		w.Header().Set("Connection", "close")
		return
	}
	// The client closes this one: srt can drop the end of a body when the server does.
	w.Header().Set("Content-Length", strconv.Itoa(proxyMebibytes<<20))
	block := make([]byte, 1<<20)
	for range proxyMebibytes {
		_, _ = w.Write(block) // curl reports a short body
	}
}

// curlSeconds adds up what curl says that each transfer took.
func (b *bench) curlSeconds(s sandbox, options, url string) (float64, error) {
	script := `exec curl -fsS --fail-early --noproxy "" --proxytunnel -o /dev/null -w "%{time_total} " ` + options + ` "` + url + `"`
	totals := make([]float64, 3)
	for i := range totals {
		cmd := b.command(b.workspace, s.argv("sh", "-c", script))
		out, err := cmd.Output()
		if err != nil {
			return 0, b.failure(cmd, err)
		}
		for word := range strings.FieldsSeq(string(out)) {
			seconds, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return 0, err
			}
			totals[i] += seconds
		}
	}
	return percentile(totals, 50), nil
}
