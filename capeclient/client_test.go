package capeclient_test

import (
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
)

const token = "0123456789abcdef"

var sample = capeclient.Submission{Name: "sample.exe", Data: []byte("MZ harmless")}

// connect returns a double, and a client that reaches it without a socket.
func connect(t *testing.T, config capedouble.Config) (*capedouble.CAPE, *capeclient.Client) {
	cape := capedouble.New(t, config)
	client, err := capeclient.New(capeclient.Config{URL: cape.URL, Token: token, Transport: cape})
	require.NoError(t, err)
	return cape, client
}

func readReport(ctx context.Context, client *capeclient.Client, id int) (string, error) {
	report, err := client.Report(ctx, id)
	if err != nil {
		return "", err
	}
	defer report.Close()
	text, err := io.ReadAll(report)
	return string(text), err
}

func TestLifeOfATask(t *testing.T) {
	ctx := t.Context()
	cape := capedouble.Start(t, capedouble.Config{Token: token, Tenant: 3})
	client, err := capeclient.New(capeclient.Config{URL: cape.URL + "/apiv2/", Token: token + "\r\n"})
	require.NoError(t, err)
	assert.Equal(t, cape.URL, client.URL())

	clock := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	ids, err := client.Submit(ctx, capeclient.Submission{
		Name: sample.Name, Data: sample.Data, Package: "dll", Options: "function=é 100%", Custom: "@ours", Platform: "windows",
		Route: "none", Priority: -1, Tags: []string{"win10"}, Timeout: 1500 * time.Millisecond, EnforceTimeout: true,
		Clock: clock, Machine: "win10", TLP: "amber", Visibility: "private",
	})
	require.NoError(t, err)
	require.Equal(t, []int{1}, ids)

	digest := fmt.Sprintf("%x", sha256.Sum256(sample.Data))
	task, err := client.View(ctx, 1)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), task.AddedOn, time.Minute)
	assert.Equal(t, &capeclient.Task{
		ID: 1, Status: capeclient.Pending, Category: "file", Name: sample.Name, SHA256: digest, Size: 11, FileType: task.FileType,
		Package: "dll", Options: "function=é 100%", Custom: "@ours", Platform: "windows", Route: "none", Priority: -1,
		Tags: []string{"win10", "x86"}, Timeout: 2 * time.Second, EnforceTimeout: true, Clock: clock, Machine: "win10",
		TLP: "amber", UserID: capedouble.User, Visibility: "private", TenantID: 3, AddedOn: task.AddedOn,
	}, task)
	listed, err := client.List(ctx, capeclient.Filter{})
	require.NoError(t, err)
	assert.Equal(t, []capeclient.Task{*task}, listed)

	_, err = readReport(ctx, client, 1)
	require.ErrorIs(t, err, capeclient.ErrNotReady)
	cape.Update(1, func(task *capedouble.Task) { task.Status, task.Report = "reported", []byte(`{"error":true}`) })
	status, err := client.Status(ctx, 1)
	require.NoError(t, err)
	assert.True(t, status.Final())
	report, err := readReport(ctx, client, 1)
	require.NoError(t, err, "a file is never taken for a refusal")
	assert.JSONEq(t, `{"error":true}`, report)

	data, err := client.Sample(ctx, digest)
	require.NoError(t, err)
	assert.Equal(t, sample.Data, data)
	machines, err := client.Machines(ctx)
	require.NoError(t, err)
	assert.Equal(t, []capeclient.Machine{{Label: "win10"}}, machines)

	require.NoError(t, client.Delete(ctx, 1, status))
	_, err = client.View(ctx, 1)
	require.ErrorIs(t, err, capeclient.ErrNotFound)
	_, err = client.Sample(ctx, digest)
	require.ErrorIs(t, err, capeclient.ErrNotFound)
}

func TestListFilters(t *testing.T) {
	cape, client := connect(t, capedouble.Config{})
	for day := 1; day <= 4; day++ {
		cape.Add(capedouble.Task{Status: "reported", Options: fmt.Sprintf("a&b=%d", day%2), CompletedOn: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)})
	}
	cape.Add(capedouble.Task{})
	for want, filter := range map[string]capeclient.Filter{
		"[5 4 3 2 1]": {},
		"[3 2]":       {Limit: 2, Offset: 2, IDsOnly: true},
		"[3 1]":       {Option: "a&b=1"},
		"[5]":         {Statuses: []capeclient.Status{capeclient.Pending, capeclient.Running}},
		"[]":          {Offset: 5},
	} {
		tasks, err := client.List(t.Context(), filter)
		require.NoError(t, err)
		var ids []int
		for _, task := range tasks {
			ids = append(ids, task.ID)
		}
		assert.Equal(t, want, fmt.Sprint(ids))
	}
}

func TestDeleteNeedsTheStatusOfAnUnreportedTask(t *testing.T) {
	cape, client := connect(t, capedouble.Config{})
	id := cape.Add(capedouble.Task{})
	require.ErrorIs(t, client.Delete(t.Context(), id, capeclient.Reported), capeclient.ErrRefused)
	require.NoError(t, client.Delete(t.Context(), id, capeclient.Pending))
	assert.Empty(t, cape.Tasks())
}

func TestParseOptions(t *testing.T) {
	assert.Equal(t, map[string]string{"a": "2", "b c": "x=y", "empty": ""}, capeclient.ParseOptions("a=1, b c = x=y ,bare,,empty=,a=2"))
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(capedouble.New(t, capedouble.Config{}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(caFile, []byte("\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n")), 0o600))

	client, err := capeclient.New(capeclient.Config{URL: server.URL, CAFile: caFile})
	require.NoError(t, err)
	_, err = client.Submit(t.Context(), sample)
	require.NoError(t, err)

	client, err = capeclient.New(capeclient.Config{URL: server.URL})
	require.NoError(t, err)
	_, err = client.Submit(t.Context(), sample)
	require.ErrorIs(t, err, capeclient.ErrRefused)
	require.NotErrorIs(t, err, capeclient.ErrMaybeSubmitted)
	assert.ErrorContains(t, err, "the authority that signed")
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]capeclient.Config{
		"must have the form":  {URL: "cape.example:8000"},
		"http://HOST":         {URL: "ftp://u:secret@cape.example"},
		"give the key alone":  {URL: "http://cape.example", Token: "Token secret"},
		"no such file":        {URL: "https://cape.example", CAFile: "absent.pem"},
		"no PEM certificate":  {URL: "https://cape.example", CAFile: "client.go"},
		"URL must have the f": {},
	} {
		_, err := capeclient.New(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestUnreachableCAPE(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.2:0") // where no other test's server can be given the port
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	client, err := capeclient.New(capeclient.Config{URL: "http://user:secret@" + closed.Addr().String()})
	require.NoError(t, err)
	_, err = client.Submit(t.Context(), sample)
	require.ErrorIs(t, err, capeclient.ErrUnavailable)
	require.NotErrorIs(t, err, capeclient.ErrMaybeSubmitted)
	require.ErrorContains(t, err, "no answer from CAPE at http://"+closed.Addr().String())
	assert.NotContains(t, err.Error(), "secret")
}
