package capeclient

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// Report returns a task's JSON report as a stream of at most 4 GiB, which the
// caller closes. If the stream breaks, reading it gives an [ErrUnavailable], and
// the caller may ask for the report again.
func (c *Client) Report(ctx context.Context, id int) (io.ReadCloser, error) {
	r := &request{
		op: fmt.Sprintf("get the report of task %d", id), section: "taskreport",
		path: fmt.Sprintf("/tasks/get/report/%d/json/", id), limit: maxReport,
	}
	return retry(ctx, r, func() (io.ReadCloser, error) { return c.download(ctx, r) })
}

// Sample returns the sample that has this SHA-256, given in hexadecimal. The
// data is checked against it, and may be 512 MiB at most.
func (c *Client) Sample(ctx context.Context, digest string) ([]byte, error) {
	r := &request{
		op: fmt.Sprintf("download the sample %.64q", digest), section: "sampledl",
		path: "/files/get/sha256/" + url.PathEscape(digest) + "/", limit: maxSample,
	}
	return retry(ctx, r, func() ([]byte, error) {
		file, err := c.download(ctx, r)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		data, err := io.ReadAll(file)
		if err != nil {
			return nil, err
		}
		if !strings.EqualFold(fmt.Sprintf("%x", sha256.Sum256(data)), digest) {
			return nil, c.fail(r, ErrUnavailable, http.StatusOK, "what came has another SHA-256", "")
		}
		return data, nil
	})
}

// download returns a file. CAPE sends its refusals with HTTP 200 too, and only
// a file has a Content-Disposition.
func (c *Client) download(ctx context.Context, r *request) (io.ReadCloser, error) {
	resp, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	if resp.Header.Get("Content-Disposition") != "" {
		return resp.Body, nil
	}
	// A proxy may have dropped the header, so the start of the body decides.
	buffered := bufio.NewReaderSize(resp.Body, maxErrorPage)
	start, err := buffered.Peek(maxErrorPage)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		err = c.fail(r, ErrUnauthorized, resp.StatusCode, "CAPE sent a web page in its place",
			"allow reports in this user's CAPE profile, or set reports_dl_allowed_to_all = yes in CAPE's web.conf")
	default:
		err = c.refusal(r, resp.StatusCode, gjson.ParseBytes(start))
	}
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{buffered, resp.Body}, nil
}
