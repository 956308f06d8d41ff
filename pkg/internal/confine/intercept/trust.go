package intercept

import (
	"bytes"
	"crypto/x509"
	"os"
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
	// own are the bundles that the user's variables name, with the authority left out.
	own []string
}

func readTrust(authority string) *trust {
	t := &trust{files: map[string]string{}}
	made := map[string]string{} // by the host's file
	bundle := func(sources ...string) string {
		for _, source := range sources {
			if path, known := made[source]; known {
				return path
			}
			text, err := safefile.Read(lookup.Follow(source).Path, maxBundle)
			if err != nil && source != "" {
				continue
			}
			path := bundlePrefix + strconv.Itoa(len(made)) + ".pem"
			made[source], t.files[path] = path, certificatesIn(text, authority)
			return path
		}
		panic("the last source is empty")
	}
	var usual []string
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		usual = append(usual, file)
	}
	usual = append(append(usual, systemBundles[:]...), "")
	for _, name := range layout.BundleVariables() {
		sources := usual
		if name == "NODE_EXTRA_CA_CERTS" { // Node adds these to its own, and parses all of them as it starts
			sources = []string{""}
		}
		own := os.Getenv(name)
		if own != "" {
			sources = append([]string{own}, sources...)
		}
		path := bundle(sources...)
		if t.env = append(t.env, name+"="+path); own != "" && made[own] == path {
			t.own = append(t.own, strings.TrimSuffix(t.files[path], authority))
		}
	}
	return t
}

// certificatesIn returns the certificates of a PEM file, and then last. The file
// may also hold a private key, or be a link that a command has pointed at one.
func certificatesIn(text []byte, last string) string {
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	var kept strings.Builder
	kept.Grow(len(text) + len(last))
	for {
		_, after, _ := bytes.Cut(text, []byte(begin))
		length := bytes.IndexByte(after, '-')
		if length < 0 {
			kept.WriteString(last)
			return kept.String()
		}
		if text = after[length:]; bytes.HasPrefix(text, []byte(end)) {
			kept.WriteString(begin)
			kept.Write(after[:length])
			kept.WriteString(end + "\n")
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
		pool.AppendCertsFromPEM([]byte(text))
	}
	return pool
}
