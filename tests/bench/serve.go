package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func measureServe(b *bench) error {
	printHeading("HTTP API", "Running `/usr/bin/true` by `POST /v1/exec` on an open connection, gates, redaction and audit included.")
	post, stop, err := b.startServe(b.workspace)
	if err != nil {
		return err
	}
	defer stop()
	const command = "/usr/bin/true"
	trials := []*trial{
		unconfined().trial(command),
		{label: "`zuno serve`, `argv`", call: post(`{"argv":["` + command + `"]}`)},
		{label: "`zuno serve`, `script`", call: post(`{"script":"` + command + `"}`)},
	}
	for _, p := range b.peers {
		trials = append(trials, p.trial(command))
	}
	if err := b.timeInTurn(b.workspace, b.rounds, trials); err != nil {
		return err
	}
	printTimes(trials, codexLabel)
	return nil
}

// startServe returns a way to make a trial's call from a request's body.
func (b *bench) startServe(workspace string, flags ...string) (post func(body string) func() error, stop func(), err error) {
	token := rand.Text()
	server := b.command(workspace, append([]string{filepath.Join(b.bin, "zuno"), "serve"}, flags...))
	server.Env = append(slices.Clip(server.Env), "ZUNO_SERVER_TOKEN="+token)
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = server.Process.Signal(os.Interrupt) // the figures are in by now
		_ = server.Wait()
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		return nil, nil, b.failure(server, err)
	}
	return func(body string) func() error {
		return func() error { return postExec(strings.TrimSpace(url), token, body) }
	}, stop, nil
}

func postExec(url, token, body string) error {
	request, err := http.NewRequest(http.MethodPost, url+"/v1/exec", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && (!bytes.Contains(answer, []byte(`"exitCode":0,`)) || !bytes.Contains(answer, []byte(`"confined"`))) {
		err = fmt.Errorf("%s was answered with %s", body, answer)
	}
	return err
}
