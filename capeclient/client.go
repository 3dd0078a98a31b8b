// Package capeclient is a client for the REST API of the CAPE sandbox.
//
// CAPE reports most failures with HTTP 200, and ships with several endpoints
// switched off. Here each failure is an [*Error] that gives the cause and,
// where there is one, the setting to change.
//
// Requests that are safe to repeat are tried three times. A request that CAPE
// throttles waits for as long as its context allows, and slows down all users
// of the same [Client].
package capeclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/go-resty/resty/v2"
)

// Config says how to reach a CAPE.
type Config struct {
	// URL is the address of CAPE's web interface, such as https://cape.example.
	URL string
	// Token is the API token, which is needed where CAPE has token_auth_enabled.
	Token string
	// CAFile names a PEM file of certificate authorities to trust besides the system's.
	CAFile string
	// RequestsPerMinute caps the client's rate. With or without a cap, the
	// client learns CAPE's own limit when it meets it.
	RequestsPerMinute int
	// OnThrottle, if set, is told the reason each time CAPE makes the client wait.
	OnThrottle func(reason string)
	// Transport, if set, carries the requests, and CAFile is then not used.
	Transport http.RoundTripper
}

// A Client talks to one CAPE as one user. It is safe for concurrent use, and
// should be shared, since CAPE counts requests per user.
type Client struct {
	url        *url.URL
	rest       *resty.Client
	redact     func(string) string
	budget     *budget
	onThrottle func(reason string)
}

// New returns a client. It makes no request.
func New(config Config) (*Client, error) {
	base, err := parseURL(config.URL)
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(config.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return nil, errors.New("the CAPE token holds a space or a character that no token has: give the key alone")
	}
	transport := config.Transport
	if transport == nil {
		if transport, err = newTransport(config.CAFile); err != nil {
			return nil, err
		}
	}
	c := &Client{
		url:        base,
		redact:     func(text string) string { return text },
		budget:     newBudget(config.RequestsPerMinute),
		onThrottle: config.OnThrottle,
		rest: resty.NewWithClient(&http.Client{
			Transport: transport,
			// A redirect would turn a submission into a GET, or lead to a login page.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}).
			SetBaseURL(base.String()+"/apiv2").
			SetHeader("Accept", "application/json").
			SetDoNotParseResponse(true).
			SetDisableWarn(true),
	}
	if token != "" {
		c.rest.SetAuthScheme("Token").SetAuthToken(token)
		c.redact = strings.NewReplacer(token, "[token]").Replace
	}
	return c, nil
}

// URL returns the address of CAPE's web interface, without a password or a final slash.
func (c *Client) URL() string {
	public := *c.url
	public.User = nil
	return public.String()
}

// Throttled says why requests are being held back, or returns "" if CAPE has
// not throttled the client of late.
func (c *Client) Throttled() string {
	return c.budget.reason()
}

func parseURL(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The address is not repeated, since it may hold a password.
		return nil, errors.New("CAPE's URL must have the form http://HOST:PORT or https://HOST")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/apiv2")
	base.RawPath, base.RawQuery, base.Fragment = "", "", ""
	return base, nil
}

func newTransport(caFile string) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 8,
		// A submission sent on a connection that the server is just closing
		// may or may not have landed. Few servers close one in under 2 s.
		IdleConnTimeout: 1500 * time.Millisecond,
	}
	if caFile == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("CAPE's certificate authority: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	// Editors on Windows put a byte order mark first, which hides the first block.
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(pem), "\ufeff"))) {
		return nil, fmt.Errorf("CAPE's certificate authority: %s holds no PEM certificate", caFile)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return transport, nil
}
