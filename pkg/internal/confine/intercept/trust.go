package intercept

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"os"
	"path/filepath"
	"strconv"
	"strings"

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
	env   []string
	files map[string]string
	// read holds the certificates of each file that was looked at.
	read map[string][]byte
	// own are those in the files that the user's variables name.
	own map[string][]byte
}

func readTrust(authority string) *trust {
	t := &trust{files: map[string]string{}, read: map[string][]byte{}, own: map[string][]byte{}}
	made := map[[2]string]string{} // by its sources
	for _, name := range layout.BundleVariables() {
		var sources [2]string
		switch own := cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))); {
		case len(t.certificates(own)) > 0:
			sources[0], t.own[own] = own, t.read[own]
		case name != "NODE_EXTRA_CA_CERTS": // Node has roots of its own, and parses these at every start
			// Some clients would have used the one, and some the other.
			if sources = [2]string{t.systemBundle(), os.Getenv("SSL_CERT_FILE")}; sources[0] == sources[1] {
				sources[1] = ""
			}
		}
		if made[sources] == "" {
			made[sources] = bundlePrefix + strconv.Itoa(len(made)) + ".pem"
			t.files[made[sources]] = string(t.certificates(sources[0])) + string(t.certificates(sources[1])) + authority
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

// certificates returns those in a PEM file, and nothing else of it. The file may
// also hold a private key, or be a link that a command has pointed at one.
func (t *trust) certificates(path string) []byte {
	if known, ok := t.read[path]; ok || path == "" {
		return known
	}
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	absolute, _ := filepath.Abs(path)
	text, _ := safefile.Read(lookup.Follow(absolute).Path, maxBundle) // one that cannot be read has none
	for kept := text[:0]; ; {
		_, after, _ := bytes.Cut(text, []byte(begin))
		length := bytes.IndexByte(after, '-')
		if length < 0 {
			t.read[path] = kept
			return kept
		}
		if text = after[length:]; bytes.HasPrefix(text, []byte(end)) {
			kept = append(append(append(kept, begin...), after[:length]...), end+"\n"...)
		}
	}
}

// pool is what a real server is verified against. Parsing it takes milliseconds.
func (t *trust) pool() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, text := range t.own {
		pool.AppendCertsFromPEM(text)
	}
	return pool
}
