package intercept

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"time"

	"zuno/pkg/internal/text/domain"
)

// lifetime is within what every client accepts. The key is lost long before.
const lifetime = 365 * 24 * time.Hour

// authority vouches for the secrets' hosts to one sandbox. Its key is never written anywhere.
type authority struct {
	key      *ecdsa.PrivateKey
	der      []byte
	pem      string
	validity x509.Certificate
}

func newAuthority(targets []domain.Target) (a *authority, err error) {
	a = &authority{validity: x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(lifetime)}}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	template := a.validity
	template.Subject = pkix.Name{CommonName: "Zuno sandbox " + rand.Text()}
	template.IsCA, template.BasicConstraintsValid, template.MaxPathLenZero = true, true, true
	template.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	// Only names are constrained: BoringSSL rejects a constraint on addresses.
	for _, t := range targets {
		if name := dnsName(t); name != "" && !slices.Contains(template.PermittedDNSDomains, name) {
			template.PermittedDNSDomains = append(template.PermittedDNSDomains, name)
		}
	}
	a.der, err = x509.CreateCertificate(rand.Reader, &template, &template, a.key.Public(), a.key)
	a.pem = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.der}))
	return a, err
}

func dnsName(t domain.Target) string {
	if t.IsLocalhost() {
		return "localhost"
	}
	return t.Name
}

// issue makes the certificate that the sandbox sees for t.
func (a *authority) issue(t domain.Target) (*tls.Certificate, error) {
	parent, err := x509.ParseCertificate(a.der)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := a.validity
	template.Subject = pkix.Name{Organization: []string{"Zuno sandbox"}}
	template.BasicConstraintsValid = true
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if name := dnsName(t); name != "" {
		template.DNSNames = []string{name}
	}
	if t.Addr.IsValid() {
		template.IPAddresses = []net.IP{t.Addr.AsSlice()}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, parent, key.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
