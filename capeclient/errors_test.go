package capeclient_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
)

type call func(context.Context, *capeclient.Client) error

func submit(change func(*capeclient.Submission)) call {
	return func(ctx context.Context, c *capeclient.Client) error {
		s := sample
		change(&s)
		_, err := c.Submit(ctx, s)
		return err
	}
}

func status(ctx context.Context, c *capeclient.Client) error {
	_, err := c.Status(ctx, 1)
	return err
}

func report(ctx context.Context, c *capeclient.Client) error {
	_, err := readReport(ctx, c, 1)
	return err
}

func download(ctx context.Context, c *capeclient.Client) error {
	_, err := c.Sample(ctx, fmt.Sprintf("%x", sha256.Sum256(sample.Data)))
	return err
}

func answer(code int, body string, header ...string) capedouble.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func TestErrorsNameCauseAndFix(t *testing.T) {
	type submission = capeclient.Submission
	shipped, asIs := capedouble.Config{Disabled: capedouble.OffByDefault}, submit(func(*submission) {})
	for _, test := range []struct {
		config capedouble.Config
		fault  capedouble.Fault
		call   call
		kind   error
		text   string
	}{
		{config: capedouble.Config{Token: "another"}, call: status, kind: capeclient.ErrUnauthorized, text: "Invalid token"},
		{config: shipped, call: download, kind: capeclient.ErrDisabled, text: "[sampledl]"},
		{config: shipped, call: func(ctx context.Context, c *capeclient.Client) error { return c.Delete(ctx, 1, "") }, kind: capeclient.ErrDisabled, text: "[taskdelete]"},
		{config: capedouble.Config{NoJSONReports: true}, call: report, kind: capeclient.ErrDisabled, text: "[jsondump]"},
		{config: capedouble.Config{NoReportRight: true}, call: report, kind: capeclient.ErrUnauthorized, text: "reports_dl_allowed_to_all"},
		{config: capedouble.Config{Unique: true}, call: asIs, kind: capeclient.ErrRefused, text: "[uniq_submission]"},
		{call: submit(func(s *submission) { s.Data = []byte("\x7fELF") }), kind: capeclient.ErrDisabled, text: "[linux]"},
		{call: submit(func(s *submission) { s.Name = "readme.exe" }), kind: capeclient.ErrRefused, text: "another name"},
		{call: submit(func(s *submission) { s.Machine = "nope" }), kind: capeclient.ErrRefused, text: "Available: win10"},
		{call: submit(func(s *submission) { s.Tags = []string{"x86"} }), kind: capeclient.ErrRefused, text: "Supported tags"},
		{call: submit(func(s *submission) { s.Options = strings.Repeat("a", 3<<20) }), kind: capeclient.ErrRefused, text: "too large"},
		{call: submit(func(s *submission) { s.Options = "a=1\nb=2" }), kind: capeclient.ErrRefused, text: "line break"},
		{call: submit(func(s *submission) { s.Custom = strings.Repeat("a", 256) }), kind: capeclient.ErrRefused, text: "255"},
		{call: submit(func(s *submission) { s.Name = "" }), kind: capeclient.ErrRefused, text: "no name"},
		{fault: capedouble.ServerError("ProgrammingError"), call: status, kind: capeclient.ErrUnavailable, text: "postgresql+psycopg2://"},
		{fault: answer(500, "<title>ProgrammingError\n at /</title>", "Content-Type", "text/html"), call: status, kind: capeclient.ErrUnavailable, text: "psycopg 3"},
		{fault: capedouble.Refuse("bad \x1b[2J\n" + token + strings.Repeat("!", 9999)), call: status, kind: capeclient.ErrRefused, text: "bad [2J [token]!"},
		{fault: capedouble.Stall, call: status, kind: capeclient.ErrUnavailable, text: "nothing came for 3m"},
		{fault: capedouble.CutBody, call: report, kind: io.ErrUnexpectedEOF, text: "report of task 1"},
		{fault: answer(302, "", "Location", "/login/?secret"), call: status, kind: capeclient.ErrRefused, text: "redirects to /login/:"},
		{fault: answer(404, "<title>Not here</title>"), call: status, kind: capeclient.ErrRefused, text: "address of CAPE's web interface"},
		{fault: answer(200, "<h1>Welcome</h1>"), call: status, kind: capeclient.ErrUnavailable, text: "not from CAPE's API"},
		{fault: answer(200, "{}"), call: status, kind: capeclient.ErrUnavailable, text: "not from CAPE's API"},
		{fault: answer(200, "other bytes"), call: download, kind: capeclient.ErrUnavailable, text: "another SHA-256"},
		{fault: answer(200, "", "Content-Length", "9999999999"), call: report, kind: capeclient.ErrRefused, text: "larger than 4096 MiB"},
	} {
		t.Run(test.text, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cape, client := connect(t, test.config)
				cape.Add(capedouble.Task{Status: "reported", Data: sample.Data, Report: []byte(`{"info":{}}`)})
				if test.fault != nil {
					cape.Inject("/", -1, test.fault)
				}
				err := test.call(t.Context(), client)
				require.ErrorIs(t, err, test.kind)
				require.ErrorAs(t, err, new(*capeclient.Error))
				require.ErrorContains(t, err, test.text)
				assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), token)
				assert.Less(t, len(err.Error()), 1000)
			})
		})
	}
}

func TestReportWithoutItsHeader(t *testing.T) {
	cape, client := connect(t, capedouble.Config{})
	text := `{"info":"` + strings.Repeat("a", 100_000) + `"}`
	cape.Inject("/report/", 1, answer(200, text))
	got, err := readReport(t.Context(), client, 1)
	require.NoError(t, err)
	assert.Equal(t, text, got)
}

func TestOnlyHarmlessRequestsAreRepeated(t *testing.T) {
	for name, fault := range map[string]capedouble.Fault{
		"lost request": capedouble.LoseRequest, "lost reply": capedouble.LoseReply, "cut body": capedouble.CutBody,
		"server error": capedouble.ServerError("OperationalError"), "gateway timeout": answer(504, ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cape := capedouble.Start(t, capedouble.Config{})
			client, err := capeclient.New(capeclient.Config{URL: cape.URL})
			require.NoError(t, err)
			cape.Add(capedouble.Task{})
			cape.Inject("/status/", 2, fault)
			require.NoError(t, status(t.Context(), client))

			cape.Inject("/create/", 1, fault)
			_, err = client.Submit(t.Context(), sample)
			require.ErrorIs(t, err, capeclient.ErrMaybeSubmitted)
			assert.Len(t, cape.Requests(), 3+1)
		})
	}
}

func TestCancelledSubmissionMayHaveLanded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cape, client := connect(t, capedouble.Config{})
		cape.Inject("/create/", 1, capedouble.Stall)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.Submit(ctx, sample)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, err, capeclient.ErrMaybeSubmitted)

		_, err = client.Submit(ctx, sample)
		require.Equal(t, context.DeadlineExceeded, err)
	})
}
