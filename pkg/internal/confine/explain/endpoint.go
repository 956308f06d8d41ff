package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// endpoint is a host and port that a command's text names. Port may be "".
type endpoint struct {
	host, port string
	// guessed means that it comes from what is known of the program.
	guessed bool
	// direct means that the program knows no proxy.
	direct bool
}

func (e endpoint) String() string { return strings.TrimSuffix(e.host+":"+e.port, ":") }

func (e endpoint) isLocal() bool {
	return e.host == "localhost" || e.host == "127.0.0.1" || e.host == "0.0.0.0"
}

// isValid is strict, since the host goes into a flag that somebody may paste into a shell.
func (e endpoint) isValid() bool {
	port, err := strconv.ParseUint(cmp.Or(e.port, "1"), 10, 16)
	plain := !strings.ContainsFunc(e.host, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' })
	return err == nil && port > 0 && plain && e.host != "" && e.host[0] != '-' && len(e.host) < 254
}

// scheme is what the start of a URL implies.
type scheme struct {
	names, port string
	web, direct bool
}

var schemes = [...]scheme{
	{names: "http ws", port: "80", web: true},
	{names: "https wss git+https sparse+https", port: "443", web: true},
	{names: "ssh git+ssh sftp", port: "22"},
	{names: "git", port: "9418", direct: true},
	{names: "postgres postgresql", port: "5432", direct: true},
	{names: "mysql", port: "3306", direct: true},
	{names: "redis", port: "6379", direct: true},
	{names: "mongodb", port: "27017", direct: true},
}

// complaints keeps the lines that speak of a failed connection, since others
// hold the addresses of manuals.
func complaints(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if mentions(strings.ToLower(line), "connect", "resolve", "dial ", "socket", "getaddrinfo", "fetch", "download", "unable to access", "request to") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// among reports whether word is in a list that is parted by spaces.
func among(word, list string) bool { return word != "" && slices.Contains(strings.Fields(list), word) }

// wordsOf splits arguments, scripts and messages alike. It calls ::1 localhost.
func wordsOf(texts ...string) (words []string) {
	separator := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`<>()[]{},;|&", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(strings.Join(texts, " "), "[::1]", "localhost"), separator) {
		// "NAME=VALUE" is two words, but a URL's query is not.
		if name, value, _ := strings.Cut(word, "="); strings.Contains(name, "://") {
			words = append(words, word)
		} else {
			words = slices.AppendSeq(words, strings.FieldsSeq(name+" "+value))
		}
		if last := len(words) - 1; last >= 0 && words[last] == "::1" {
			words[last] = "localhost"
		}
	}
	return words
}

// endpoints finds URLs, bash's /dev/tcp/HOST/PORT, and bare local addresses.
func endpoints(words []string) (found []endpoint) {
	for _, word := range words {
		if e, ok := endpointIn(word); ok && !slices.Contains(found, e) {
			if found = append(found, e); len(found) == Max {
				break
			}
		}
	}
	// A bare address beside one with a port adds nothing.
	if slices.ContainsFunc(found, func(e endpoint) bool { return e.isLocal() && e.port != "" }) {
		found = slices.DeleteFunc(found, func(e endpoint) bool { return e.isLocal() && e.port == "" })
	}
	return found
}

func endpointIn(word string) (e endpoint, ok bool) {
	name, rest, isURL := strings.Cut(word, "://")
	if device, isDevice := strings.CutPrefix(word, "/dev/tcp/"); isDevice {
		rest, isURL, e.direct = strings.Replace(device, "/", ":", 1), true, true
	} else if !isURL {
		rest = strings.TrimPrefix(strings.ToLower(word), "tcp:") // as socat has it
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	e.host, e.port, _ = strings.Cut(strings.TrimRight(rest[strings.LastIndexByte(rest, '@')+1:], ":."), ":")
	e.host = strings.ToLower(e.host)
	for _, s := range schemes {
		// An allowed domain with no port has the web's two, between which servers redirect.
		if isURL && among(name, s.names) {
			if e.direct = s.direct; e.isLocal() || !s.web {
				e.port = cmp.Or(e.port, s.port)
			}
		}
	}
	return e, e.isValid() && (isURL || e.isLocal())
}
