package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-resty/resty/v2"
	"github.com/tidwall/gjson"

	"github.com/cape-multipath/multipath/plugin/internal/install"
)

func newHTTPClient() *resty.Client {
	stay := resty.RedirectPolicyFunc(func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse })
	return resty.New().SetTimeout(patience).SetRedirectPolicy(stay).SetDisableWarn(true).SetResponseBodyLimit(4 << 20)
}

// checkPages asks for the tab of a task that cannot exist. Our view answers in
// JSON or asks for a login; CAPE alone has no such page.
func (e *examination) checkPages(ctx context.Context) {
	if !e.reached {
		return
	}
	client := newHTTPClient()
	if e.config.CAPE.CAFile != "" {
		client.SetRootCertificate(e.config.CAPE.CAFile)
	}
	reply, err := client.R().SetContext(ctx).Get(strings.TrimRight(e.config.CAPE.URL, "/") + "/multipath/0/")
	switch {
	case err != nil:
		e.add(Warning, "pages", "not checked: "+err.Error(), "")
	case reply.StatusCode() == http.StatusFound || gjson.GetBytes(reply.Body(), "error").Type == gjson.String:
		e.add(OK, "pages", "CAPE shows the checkbox and the tab", "")
	default:
		e.add(Warning, "pages", "CAPE's web service has not loaded the checkbox and the tab",
			"start it with DJANGO_SETTINGS_MODULE=multipath_web.settings:\n"+install.ShowPages(e.config.CAPE.Folder)+"\nsudo systemctl restart cape-web")
	}
}

func (e *examination) checkService(ctx context.Context) {
	const name = "service"
	service := e.config.Service
	if service.Token == "" {
		e.add(Warning, name, "it has no token, or this user cannot read it", "put a long random text in "+service.TokenFile+", and run doctor as a user who can read it")
		return
	}
	host, port, _ := net.SplitHostPort(service.Listen) // the configuration has checked it
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	reply, err := newHTTPClient().RemoveProxy().R().SetContext(ctx).SetAuthScheme("Token").SetAuthToken(service.Token).
		Get("http://" + net.JoinHostPort(host, port) + "/api/v1/health")
	if err != nil {
		e.add(Warning, name, "nothing answers at "+service.Listen+", so ticked tasks get no campaign yet", "sudo systemctl enable --now multipath")
		return
	}
	const restart = "sudo systemctl restart multipath"
	switch version := gjson.GetBytes(reply.Body(), "version"); {
	case reply.StatusCode() == http.StatusUnauthorized:
		e.add(Problem, name, "it runs with another token than the one configured", restart)
	case !version.Exists():
		e.add(Problem, name, fmt.Sprintf("%s answers with HTTP %d, and not as the service does", service.Listen, reply.StatusCode()),
			"see journalctl -u multipath; if another program has the port, change [service] listen in multipath.conf")
	case version.String() != e.bundle.Version:
		e.add(Warning, name, fmt.Sprintf("version %s is running, and this is %s", version, e.bundle.Version), restart)
	default:
		e.add(OK, name, "it answers at "+service.Listen, "")
	}
	for _, problem := range gjson.GetBytes(reply.Body(), "problems").Array() {
		e.add(Warning, name, problem.String(), "")
	}
}

// checkLink compares what CAPE's pages know of the service with what it is.
func (e *examination) checkLink(conf capeConf) {
	const name, file = "pages", "custom/conf/web.conf.d/multipath.conf"
	address, tokenFile := conf.text(setting{"web", "multipath", "url"}), conf.text(setting{"web", "multipath", "token_file"})
	if address == "" || e.config.Service.Token == "" {
		return // The checks of the drop-ins and of the service say so.
	}
	_, port, _ := net.SplitHostPort(e.config.Service.Listen)
	// With https, a proxy stands between them.
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "https" && parsed.Port() != port {
		e.add(Warning, name, "they look for the service at "+address+", and it listens at "+e.config.Service.Listen, "mend url in CAPE's "+file)
	}
	token, err := os.ReadFile(tokenFile)
	if err != nil || strings.TrimSpace(strings.TrimPrefix(string(token), "\ufeff")) != e.config.Service.Token {
		e.add(Warning, name, tokenFile+" does not hold the service's token", "mend token_file in CAPE's "+file)
	} else if fix := letOwnerRead(e.config.CAPE.Folder, tokenFile); fix != "" {
		e.add(Warning, name, "CAPE's user cannot read "+tokenFile, fix)
	}
}

// letOwnerRead returns what would let the folder's owner read the file, or ""
// if they can, or if that cannot be told.
func letOwnerRead(folder, file string) string {
	folderInfo, folderErr := os.Stat(folder)
	fileInfo, fileErr := os.Stat(file)
	if folderErr != nil || fileErr != nil {
		return ""
	}
	uid, _ := ownerOf(folderInfo)
	fileUID, fileGID := ownerOf(fileInfo)
	account, err := user.LookupId(uid)
	if err != nil || uid == "0" || uid == fileUID || fileInfo.Mode()&0o004 != 0 {
		return ""
	}
	if fileInfo.Mode()&0o040 == 0 || fileGID == "0" {
		return fmt.Sprintf("sudo chgrp %s %s && sudo chmod g+r %[2]s", account.Gid, file)
	}
	if groups, err := account.GroupIds(); err != nil || slices.Contains(groups, fileGID) {
		return ""
	}
	if group, err := user.LookupGroupId(fileGID); err == nil {
		fileGID = group.Name
	}
	return fmt.Sprintf("sudo usermod -aG %s %s && sudo systemctl restart cape-web", fileGID, account.Username)
}

func ownerOf(info fs.FileInfo) (uid, gid string) {
	stat := info.Sys().(*syscall.Stat_t)
	return strconv.Itoa(int(stat.Uid)), strconv.Itoa(int(stat.Gid))
}
