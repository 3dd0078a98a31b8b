package capeclient

import (
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// The kinds of [Error], for use with [errors.Is].
var (
	// ErrUnavailable is a failure that may pass: no connection, a reply cut
	// short, or a server error.
	ErrUnavailable = errors.New("CAPE is unavailable")
	// ErrUnauthorized says that the token is missing or wrong, or lacks a right.
	ErrUnauthorized = errors.New("CAPE does not let this user in")
	// ErrDisabled says that CAPE's configuration switches the feature off.
	ErrDisabled = errors.New("CAPE has this switched off")
	// ErrNotFound says that the task or sample does not exist, or is hidden from this user.
	ErrNotFound = errors.New("CAPE does not have it")
	// ErrNotReady says that the task is not reported yet.
	ErrNotReady = errors.New("the task is not reported yet")
	// ErrRefused is any other failure, which a repeat will not cure.
	ErrRefused = errors.New("CAPE refused the request")
)

// ErrMaybeSubmitted marks a failed submission that may have made a task all the
// same. Look for the task with [Client.List] before submitting again.
var ErrMaybeSubmitted = errors.New("the submission may have reached CAPE")

// An Error is a failed request. Its text is printable, and never holds the token.
type Error struct {
	// StatusCode is the HTTP status, or 0 if there was no reply.
	StatusCode int
	// Cause is what went wrong, in CAPE's words where it gave any.
	Cause string
	// Fix says what to change, where that is known.
	Fix string

	op   string // what was being done, such as "get the report of task 7"
	kind error
	err  error
}

func (e *Error) Error() string {
	text := "cannot " + e.op + ": " + e.Cause
	if e.Fix != "" {
		text += " (" + e.Fix + ")"
	}
	return text
}

// Unwrap returns the error's kind, and the network's error if there was one.
func (e *Error) Unwrap() []error {
	if e.err == nil {
		return []error{e.kind}
	}
	return []error{e.kind, e.err}
}

// refusals are the messages of CAPE's that have a kind or a fix, by a part of their text.
var refusals = []struct {
	text string
	kind error
	fix  string
}{
	{"Task does not exist", ErrNotFound, ""},
	{"Task not found", ErrNotFound, ""},
	{"was not found", ErrNotFound, ""},
	{"Sample not found", ErrNotFound, ""},
	{"still being analyzed", ErrNotReady, ""},
	{"Reports directory does not exist", ErrDisabled, "JSON reports are off: set enabled = yes under [jsondump] in CAPE's reporting.conf"},
	{"No reports created", ErrDisabled, "JSON reports are off: set enabled = yes under [jsondump] in CAPE's reporting.conf"},
	{"Linux binaries analysis isn't enabled", ErrDisabled, "set enabled = yes under [linux] in CAPE's web.conf"},
	{"TLP of RED", ErrRefused, "CAPE's API serves no report of a TLP:RED task"},
	{"Duplicated file", ErrRefused, "set enabled = no under [uniq_submission] in CAPE's web.conf, or use a staff user's token"},
	{"junk filter", ErrRefused, "give the sample another name"},
	{"maximum allowed size", ErrRefused, "raise max_sample_size in CAPE's web.conf"},
	{"tenant membership", ErrRefused, "put this user in a tenant"},
	{"failed to remove", ErrRefused, "the task is gone, is not in the status given, or is not this user's"},
}

// refusal returns the error that a JSON reply reports, or nil. On success the
// key "error" is false, an empty list or absent.
func (c *Client) refusal(r *request, status int, reply gjson.Result) error {
	if reply.Get("error").Type != gjson.True {
		return nil
	}
	cause := causeOf(reply)
	if strings.Contains(strings.ToLower(cause), "api is disabled") {
		return c.fail(r, ErrDisabled, status, cause, "set enabled = yes under ["+r.section+"] in CAPE's api.conf")
	}
	for _, known := range refusals {
		if strings.Contains(cause, known.text) {
			return c.fail(r, known.kind, status, cause, known.fix)
		}
	}
	return c.fail(r, ErrRefused, status, cause, "")
}

// causeOf finds the cause in a reply. A failed submission has a generic
// error_value, and its cause in errors, as {name: text} or {name: {"error": text}}.
func causeOf(reply gjson.Result) string {
	var causes []string
	for _, entry := range reply.Get("errors").Array() {
		entry.ForEach(func(_, cause gjson.Result) bool {
			if cause.IsObject() {
				cause = cause.Get("error")
			}
			causes = append(causes, cause.String())
			return true
		})
	}
	if len(causes) > 0 {
		return strings.Join(causes, "; ")
	}
	for _, key := range []string{"error_value", "failed", "orphaned", "detail"} {
		if cause := reply.Get(key).String(); cause != "" {
			return cause
		}
	}
	return "CAPE gave no reason"
}

var pageTitle = regexp.MustCompile(`(?is)<title>(.*?)</title>`)

// titleOf returns the heading of an error page. Django's debug page is plain text
// for a client that accepts no HTML, and the rest of it holds the request's headers.
func titleOf(header http.Header, page []byte) string {
	if strings.HasPrefix(header.Get("Content-Type"), "text/plain") {
		first, _, _ := strings.Cut(strings.TrimSpace(string(page)), "\n")
		return first
	}
	if title := pageTitle.FindSubmatch(page); title != nil {
		return html.UnescapeString(string(title[1]))
	}
	return ""
}

// statusError explains a reply whose status is not 200.
func (c *Client) statusError(r *request, resp *http.Response, body []byte) error {
	status := resp.StatusCode
	cause := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	if gjson.ValidBytes(body) {
		reply := gjson.ParseBytes(body)
		if err := c.refusal(r, status, reply); err != nil && status < http.StatusInternalServerError {
			return err
		}
		cause += ": " + causeOf(reply)
	} else if title := titleOf(resp.Header, body); title != "" {
		cause += ": " + title
	}
	kind, fix := ErrRefused, ""
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		kind, fix = ErrUnauthorized, "give the API token of a CAPE user"
	case strings.Contains(cause, "ProgrammingError"):
		kind, fix = ErrUnavailable, "CAPE fails so with the psycopg 3 driver: install psycopg2, and start the connection in cuckoo.conf with postgresql+psycopg2://"
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		kind, fix = ErrUnavailable, "see the log of CAPE's web service"
	case status == http.StatusRequestEntityTooLarge || strings.Contains(cause, "RequestDataTooBig"):
		fix = "the sample or the options are too large for CAPE's web server"
	case status == http.StatusNotFound:
		fix = "check that " + c.URL() + " is the address of CAPE's web interface"
	case resp.Header.Get("Location") != "":
		target, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
		fix = "it redirects to " + target + ": give the address at which CAPE's API answers"
	}
	return c.fail(r, kind, status, cause, fix)
}

// networkError explains a request that got no whole reply.
func (c *Client) networkError(r *request, err error) *Error {
	e := c.fail(r, ErrUnavailable, 0, "no answer from CAPE at "+c.URL()+": "+err.Error(), "check the address, and that CAPE's web service is running")
	e.err = err
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.kind, e.Fix = ErrRefused, "give the file of the authority that signed CAPE's certificate"
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		e.kind, e.Fix = ErrRefused, "start the address with http://"
	}
	return e
}

// neverSent reports whether a request failed before any of it left.
func neverSent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}

func (c *Client) fail(r *request, kind error, status int, cause, fix string) *Error {
	return &Error{op: r.op, kind: kind, StatusCode: status, Cause: c.printable(cause), Fix: c.printable(fix)}
}

// printable makes a short line of text that may repeat a sample's name, or the token.
func (c *Client) printable(text string) string {
	words := strings.FieldsFunc(c.redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.500s", strings.Join(words, " "))
}
