package intercept

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

const (
	// bundlePrefix is in a directory that is always the sandbox's own.
	bundlePrefix = "/dev/.zuno-roots-"
	maxBundle    = 8 << 20
)

// systemBundles are where distributions keep their roots.
var systemBundles = [...]string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
}

// trust has each client go on trusting what it did, and the sandbox's authority too.
type trust struct {
	env       []string
	files     map[string]string
	authority string
	// read holds, for each file that was looked at, the authority and then the file's certificates.
	read map[string]string
	// own are the certificates in the files that the user's variables name.
	own map[string]string
}

func readTrust(authority string) *trust {
	t := &trust{authority: authority, files: map[string]string{}, read: map[string]string{}, own: map[string]string{}}
	made := map[[2]string]string{} // by its sources
	for _, name := range layout.BundleVariables() {
		var sources [2]string
		switch own := cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))); {
		case len(t.certificates(own)) > 0:
			sources[0], t.own[own] = own, t.certificates(own)
		case name != "NODE_EXTRA_CA_CERTS": // Node has roots of its own, and parses these at every start
			// Some clients would have used the one, and some the other.
			if sources = [2]string{t.systemBundle(), os.Getenv("SSL_CERT_FILE")}; sources[0] == sources[1] {
				sources[1] = ""
			}
		}
		if made[sources] == "" {
			made[sources] = bundlePrefix + strconv.Itoa(len(made)) + ".pem"
			t.files[made[sources]] = t.bundle(sources[0]) + t.certificates(sources[1])
		}
		t.env = append(t.env, name+"="+made[sources])
	}
	return t
}

func (t *trust) systemBundle() string {
	for _, path := range systemBundles {
		if len(t.certificates(path)) > 0 {
			return path
		}
	}
	return ""
}

func (t *trust) certificates(path string) string { return t.bundle(path)[len(t.authority):] }

// bundle returns the authority and the certificates in a PEM file, and nothing else of it. The
// file may also hold a private key, or be a link that a command has pointed at one. The system's
// is large enough for a second copy to slow the start, so it is filtered where it is read.
func (t *trust) bundle(path string) string {
	if known, ok := t.read[path]; ok || path == "" {
		return cmp.Or(known, t.authority)
	}
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	buffer := readAfter(t.authority, path)
	for kept, text := buffer[:len(t.authority)], buffer[len(t.authority):]; ; {
		_, after, _ := bytes.Cut(text, []byte(begin))
		length := bytes.IndexByte(after, '-')
		if length < 0 {
			t.read[path] = unsafe.String(unsafe.SliceData(kept), len(kept))
			return t.read[path]
		}
		if text = after[length:]; bytes.HasPrefix(text, []byte(end)) {
			kept = append(append(append(kept, begin...), after[:length]...), end+"\n"...)
		}
	}
}

// readAfter returns prefix and then a file's content, if it can be read.
func readAfter(prefix, path string) []byte {
	absolute, _ := filepath.Abs(path)
	file, size, err := safefile.Open(lookup.Follow(absolute).Path)
	if err != nil {
		return []byte(prefix)
	}
	defer file.Close()
	if size > maxBundle {
		return []byte(prefix)
	}
	buffer := make([]byte, len(prefix)+int(size))
	start := copy(buffer, prefix)
	read, _ := io.ReadFull(file, buffer[start:]) // a certificate that is cut short is left out
	return buffer[:start+read]
}

// pool is what a real server is verified against. Parsing it takes milliseconds.
func (t *trust) pool() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, text := range t.own {
		pool.AppendCertsFromPEM([]byte(text))
	}
	return pool
}
