package capeclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-resty/resty/v2"
)

// A Submission is a file to analyse. Only Name and Data are needed; the other
// fields are as in a [Task].
type Submission struct {
	Name string
	Data []byte

	// With a Package, CAPE makes one task. Without, it may unpack an archive into several.
	Package  string
	Options  string
	Custom   string
	Platform string
	// Without a Route, CAPE may choose a VPN at random.
	Route          string
	Priority       int
	Tags           []string
	Timeout        time.Duration
	EnforceTimeout bool
	Clock          time.Time
	Machine        string
	TLP            string
	Visibility     string
}

// maxCustom is the width of CAPE's column. One character more is a server error.
const maxCustom = 255

// Submit makes tasks for a file, and returns their ids, of which there is at least one.
//
// It never repeats a request that may have reached CAPE: the error is then
// [ErrMaybeSubmitted] as well as its kind.
func (c *Client) Submit(ctx context.Context, s Submission) ([]int, error) {
	sent := false
	r := &request{
		op: fmt.Sprintf("submit %.80q", s.Name), section: "filecreate", path: "/tasks/create/file/", once: true,
		form: func(req *resty.Request) {
			sent = true
			req.SetMultipartFormData(s.fields()).SetFileReader("file", s.Name, bytes.NewReader(s.Data))
		},
	}
	if fault := s.fault(); fault != "" {
		return nil, c.fail(r, ErrRefused, 0, fault, "")
	}
	data, err := c.call(ctx, r)
	if err != nil {
		if errors.Is(err, ErrUnavailable) && !neverSent(err) || sent && errors.Is(err, ctx.Err()) {
			err = fmt.Errorf("%w; %w", err, ErrMaybeSubmitted)
		}
		return nil, err
	}
	var ids []int
	for _, id := range data.Get("task_ids").Array() {
		ids = append(ids, int(id.Int()))
	}
	if len(ids) == 0 {
		return nil, c.fail(r, ErrRefused, 0, "CAPE made no task, and gave no reason", "")
	}
	return ids, nil
}

// fault says what CAPE would garble or choke on, or returns "".
func (s *Submission) fault() string {
	switch {
	case s.Name == "":
		return "the sample has no name"
	case strings.ContainsAny(s.Name, "\r\n\x00"):
		return "the name holds a line break or a NUL"
	case strings.ContainsAny(s.Options, "\r\n\x00"):
		return "the options hold a line break or a NUL, at which the guest would cut them"
	case utf8.RuneCountInString(s.Custom) > maxCustom:
		return fmt.Sprintf("the custom field is longer than %d characters", maxCustom)
	}
	return ""
}

func (s *Submission) fields() map[string]string {
	fields := map[string]string{
		"package": s.Package, "options": s.Options, "custom": s.Custom, "platform": s.Platform, "route": s.Route,
		"tags": strings.Join(s.Tags, ","), "machine": s.Machine, "tlp": s.TLP, "visibility": s.Visibility,
	}
	if s.Priority != 0 {
		fields["priority"] = strconv.Itoa(s.Priority)
	}
	if s.Timeout > 0 {
		// Rounded up, since 0 means CAPE's default of several minutes.
		fields["timeout"] = strconv.Itoa(int((s.Timeout + time.Second - 1) / time.Second))
	}
	if s.EnforceTimeout {
		fields["enforce_timeout"] = "1"
	}
	if !s.Clock.IsZero() {
		// CAPE takes any other form, even the one that it gives out, to mean now.
		fields["clock"] = s.Clock.UTC().Format("01-02-2006 15:04:05")
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return fields
}
