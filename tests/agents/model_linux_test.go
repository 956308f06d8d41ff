//go:build agents

package agents

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

type object = map[string]any

// call is one step of a script. Its tool is a pattern for the whole name.
type call struct {
	tool      string
	arguments object
}

const lastWords = "scripted-end"

// model plays every model's host, behind an upstream proxy, as on a company's network.
type model struct {
	w *h.World

	mu      sync.Mutex
	script  []call
	keys    map[string]bool // the credentials of requests for a completion
	offered map[string]bool // the names of tools
}

func newModel(w *h.World, script ...call) *model {
	m := &model{w: w, script: script, keys: map[string]bool{}, offered: map[string]bool{}}
	secure := httptest.NewUnstartedServer(m)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{m.certificate()}}
	secure.StartTLS()
	upstream := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		server, err := net.Dial("tcp", secure.Listener.Addr().String())
		if err != nil || r.Method != http.MethodConnect {
			http.Error(out, "only CONNECT", http.StatusBadGateway)
			return
		}
		client, _, _ := http.NewResponseController(out).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}))
	w.T.Cleanup(func() { upstream.Close(); secure.CloseClientConnections(); secure.Close() })
	w.Env["HTTPS_PROXY"] = upstream.URL
	w.Env["SSL_CERT_FILE"], w.Env["NODE_EXTRA_CA_CERTS"] = w.Path("$OUTSIDE/root.pem"), w.Path("$OUTSIDE/root.pem")
	return m
}

// certificate also writes its root to a file.
func (m *model) certificate() tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	m.w.Must(err)
	root := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test root"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: "model"}, NotBefore: root.NotBefore, NotAfter: root.NotAfter,
		DNSNames: []string{"*.anthropic.com", "*.claude.com", "*.openai.com", "chatgpt.com", "*.googleapis.com"},
	}
	rootDER, err := x509.CreateCertificate(rand.Reader, root, root, key.Public(), key)
	m.w.Must(err)
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, root, key.Public(), key)
	m.w.Must(err)
	m.w.Write("$OUTSIDE/root.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rootDER})))
	return tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: key}
}

// tool is how any of the three protocols declares one, or a group of them.
type tool struct {
	Name                        string
	Tools, FunctionDeclarations []tool
}

func toolNames(tools []tool, group string) (names []string) {
	for _, t := range tools {
		if members := slices.Concat(t.Tools, t.FunctionDeclarations); len(members) > 0 {
			names = append(names, toolNames(members, t.Name)...)
		} else {
			names = append(names, strings.TrimPrefix(group+"/"+t.Name, "/"))
		}
	}
	return names
}

func (m *model) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	var answer func(name string, arguments object) []object
	switch path := r.URL.Path; {
	case r.Header.Get("Upgrade") != "":
		out.WriteHeader(http.StatusUpgradeRequired) // Codex then uses plain requests
		return
	case strings.HasSuffix(path, "/messages"):
		answer = messages
	case strings.HasSuffix(path, "/responses"):
		answer = responses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answer = generateContent
	case strings.HasSuffix(path, "/hello"):
		return
	default:
		m.w.T.Logf("not scripted: %s %s%s", r.Method, r.Host, path)
		http.NotFound(out, r)
		return
	}
	var request struct{ Tools []tool }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		m.w.T.Logf("%s: %v", r.URL, err)
	}
	key := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	out.Header().Set("Content-Type", "text/event-stream")
	for _, event := range answer(m.next(key, toolNames(request.Tools, ""))) {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(out, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(out, "data: %s\n\n", toJSON(event))
	}
}

// next takes the script's next call if its tool is on offer. A request for a title offers none.
func (m *model) next(key string, offered []string) (string, object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.keys[key] = true
	for _, name := range offered {
		m.offered[name] = true
	}
	if len(m.script) > 0 {
		step := m.script[0]
		if i := slices.IndexFunc(offered, regexp.MustCompile("^("+step.tool+")$").MatchString); i >= 0 {
			m.script = m.script[1:]
			return offered[i], step.arguments
		}
	}
	return "", nil
}

func (m *model) tools() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.offered))
}

// wantFinished requires that the whole script was played, for a client that sent this key and no other.
func (m *model) wantFinished(key string, output any) {
	m.w.T.Helper()
	tools := m.tools()
	m.mu.Lock()
	defer m.mu.Unlock()
	if keys := slices.Collect(maps.Keys(m.keys)); len(m.script) > 0 || !slices.Equal(keys, []string{key}) {
		m.w.T.Fatalf("%d calls are left, with the keys %q and the tools %q: %s", len(m.script), keys, tools, output)
	}
}

func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// The answers below call the named tool, or if there is none, say the last words.

func messages(name string, arguments object) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": lastWords}, "end_turn"
	if name != "" {
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": toJSON(arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responses(name string, arguments object) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": lastWords}}}
	if name != "" {
		item = object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": name, "arguments": toJSON(arguments)}
		if group, member, grouped := strings.Cut(name, "/"); grouped {
			item["namespace"], item["name"] = group, member
		}
	}
	response := object{"id": "resp_" + rand.Text()}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

func generateContent(name string, arguments object) []object {
	part := object{"text": lastWords}
	if name != "" {
		part = object{"functionCall": object{"name": name, "args": arguments}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
