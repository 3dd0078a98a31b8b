package capedouble

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"syscall"
	"testing/iotest"
)

// A Fault answers a request in CAPE's place. It may pass it on to cape.
type Fault func(w http.ResponseWriter, r *http.Request, cape http.Handler)

type injection struct {
	path  string
	times int
	fault Fault
}

// Inject makes the next requests whose path contains this text meet a fault:
// so many times, or always if times is negative.
func (c *CAPE) Inject(path string, times int, fault Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, &injection{path, times, fault})
}

func (c *CAPE) faultFor(r *http.Request) Fault {
	for _, f := range c.faults {
		if f.times != 0 && strings.Contains(r.URL.Path, f.path) {
			f.times--
			return f.fault
		}
	}
	return nil
}

// ServerError gives Django's debug page for an exception, which repeats the request's headers.
func ServerError(exception string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		debugPage(w, r, http.StatusInternalServerError, exception)
	}
}

// Refuse gives CAPE's usual failure: HTTP 200 with a message.
func Refuse(message string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, message) }
}

// LoseRequest breaks the connection before CAPE has seen the request.
func LoseRequest(http.ResponseWriter, *http.Request, http.Handler) {
	panic(http.ErrAbortHandler)
}

// LoseReply breaks the connection after CAPE has acted on the request.
func LoseReply(_ http.ResponseWriter, r *http.Request, cape http.Handler) {
	cape.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// CutBody breaks the connection in the middle of the reply.
func CutBody(w http.ResponseWriter, r *http.Request, cape http.Handler) {
	whole := httptest.NewRecorder()
	cape.ServeHTTP(whole, r)
	maps.Copy(w.Header(), whole.Header())
	w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// Stall never answers.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// RoundTrip serves a request without a socket.
func (c *CAPE) RoundTrip(r *http.Request) (resp *http.Response, err error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	c.mu.Lock()
	away := c.config.Away
	c.mu.Unlock()
	if away {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	w := httptest.NewRecorder()
	defer func() {
		switch abort := recover(); {
		case abort == nil:
		case !errors.Is(asError(abort), http.ErrAbortHandler):
			panic(abort)
		case w.Flushed:
			resp = w.Result()
			resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(w.Body.Bytes()), iotest.ErrReader(io.ErrUnexpectedEOF)))
		default:
			err = io.EOF
		}
	}()
	c.ServeHTTP(w, r.Clone(r.Context()))
	return w.Result(), nil
}

func asError(value any) error {
	err, _ := value.(error)
	return err
}

// debugPage is plain text, as Django's is, for a client that accepts only JSON.
func debugPage(w http.ResponseWriter, r *http.Request, status int, exception string) {
	if r.Header.Get("Accept") == "application/json" {
		http.Error(w, fmt.Sprintf("%s at %s\n%v", exception, r.URL.Path, r.Header), status)
		return
	}
	page(w, status, exception+"\n          at "+r.URL.Path, fmt.Sprint(r.Header))
}
