package capedouble

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxSample = 30_000_000
	maxForm   = 2_621_440
)

var (
	machineTags = []string{"win10", "x64"}
	junkName    = regexp.MustCompile(`(?i)license|copying|makefile|authors|readme|\.(yara?|md|txt|ya?ml|git(ignore|attributes|modules))$`)
	unsafeChar  = regexp.MustCompile(`[^\w .-]`)
	givenName   = regexp.MustCompile(`(?:^|,)(?:file_?)?name=([^,]*)`)
)

func (c *CAPE) create(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil {
		refuse(w, "No file was submitted")
		return
	}
	defer file.Close()
	data, _ := io.ReadAll(file) // it is in memory
	task := c.readForm(r, header.Filename, data)
	known := c.config.Machines
	if c.config.Distributed {
		known = nil
	}
	switch cause := c.objection(r, &task); {
	case len(task.Options) > maxForm:
		debugPage(w, r, http.StatusBadRequest, "RequestDataTooBig")
	case !slices.Contains([]string{"public", "tenant", "private"}, task.Visibility):
		refuse(w, "invalid visibility")
	case task.Machine != "" && !slices.Contains(known, task.Machine):
		refuse(w, fmt.Sprintf("Machine '%s' does not exist. Available: %s", task.Machine, strings.Join(known, ", ")))
	case cause != nil:
		reply(w, http.StatusOK, object{"error": true, "error_value": "Error adding task to database", "errors": []object{cause}})
	case len(task.Custom) > 255 || len(task.TagsTasks) > 256:
		debugPage(w, r, http.StatusInternalServerError, "PendingRollbackError")
	default:
		task.Tags = append(task.Tags, "x86")
		added := c.add(task)
		c.submitted = append(c.submitted, *added)
		c.schedule()
		reply(w, http.StatusOK, object{
			"error": []any{}, "errors": []any{},
			"data": object{"task_ids": []int{added.ID}, "message": fmt.Sprintf("Task ID %d has been submitted", added.ID)},
			"url":  []string{fmt.Sprintf("http://example.tld/submit/status/%d/", added.ID)},
		})
	}
}

func (c *CAPE) readForm(r *http.Request, name string, data []byte) Task {
	field := r.PostFormValue
	task := Task{
		Data: data, Package: field("package"), Options: field("options"), Custom: field("custom"), Platform: field("platform"),
		Route: field("route"), Machine: field("machine"), TagsTasks: field("tags_tasks"), TLP: strings.ToLower(field("tlp")),
		Tags:    strings.FieldsFunc(field("tags"), func(r rune) bool { return r == ',' }),
		Timeout: number(field("timeout")), Priority: number(field("priority")), EnforceTimeout: field("enforce_timeout") != "",
		Visibility: "public",
	}
	task.Clock, _ = time.Parse("01-02-2006 15:04:05", field("clock")) // any other form is dropped without a word
	if match := givenName.FindStringSubmatch(task.Options + "," + task.Custom); match != nil {
		name = match[1]
	}
	task.Name = unsafeChar.ReplaceAllString(name, "_")
	if task.Package == "" && strings.Contains(task.Options, "file=") {
		task.Package = "zip"
	}
	if c.config.Token != "" {
		task.UserID = User
	}
	if c.config.Tenant != 0 {
		task.UserID, task.TenantID, task.Visibility = User, c.config.Tenant, cmp.Or(field("visibility"), "public")
	}
	return task
}

// objection returns the entry of "errors" for which CAPE would refuse a task, or nil.
func (c *CAPE) objection(r *http.Request, task *Task) object {
	switch {
	case len(task.Data) == 0:
		return object{task.Name: "You uploaded an empty file."}
	case len(task.Data) > maxSample:
		return object{task.Name: "Uploaded file exceeds the maximum allowed size in conf/web.conf. Sample size is: 29 Allowed size is: 29"}
	case (c.config.Unique || r.PostFormValue("unique") != "") && c.holds(task.Data):
		return object{task.Name: "Duplicated file, disable unique option on submit or in conf/web.conf to force submission"}
	case slices.ContainsFunc(task.Tags, func(tag string) bool { return !slices.Contains(machineTags, tag) }):
		return object{task.Name: object{"error": fmt.Sprintf("Check Tags help, you have introduced incorrect tag(s). Your tags: %s - Supported tags: %s",
			strings.Join(task.Tags, ","), strings.Join(machineTags, ","))}}
	case bytes.HasPrefix(task.Data, []byte("\x7fELF")) && !c.config.Linux:
		return object{task.Name: object{"error": "Linux binaries analysis isn't enabled"}}
	case junkName.MatchString(task.Name):
		return object{"junk_filter": "File " + uploadFolder + task.Name + " skipped by junk filter"}
	}
	return nil
}

func (c *CAPE) holds(data []byte) bool {
	for _, task := range c.tasks {
		if bytes.Equal(task.Data, data) {
			return true
		}
	}
	return false
}
