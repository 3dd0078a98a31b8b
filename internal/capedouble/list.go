package capedouble

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var statuses = []string{
	"banned", "pending", "running", "distributed", "completed", "recovered", "reported",
	"failed_analysis", "failed_processing", "failed_reporting", "distributed_completed",
}

func (c *CAPE) list(w http.ResponseWriter, r *http.Request) {
	query, body := r.URL.Query(), object{}
	limit := cmp.Or(number(r.PathValue("limit")), 10)
	if most := cmp.Or(c.config.PageLimit, 50); limit > most {
		limit, body["warning"] = most, "Task limit exceeds API configured limit."
	}
	wanted := strings.FieldsFunc(query.Get("status"), func(r rune) bool { return r == '|' })
	if slices.ContainsFunc(wanted, func(status string) bool { return !slices.Contains(statuses, status) }) {
		debugPage(w, r, http.StatusInternalServerError, "DataError")
		return
	}
	like := regexp.MustCompile(strings.NewReplacer("_", ".", "%", ".*").Replace(regexp.QuoteMeta(query.Get("option"))))
	after := time.Unix(int64(number(query.Get("completed_after"))), 0)
	var tasks []*Task
	for _, task := range c.tasks {
		if c.visible(task) && (len(wanted) == 0 || slices.Contains(wanted, task.Status)) &&
			(!query.Has("completed_after") || task.CompletedOn.After(after)) && like.MatchString(task.Options) {
			tasks = append(tasks, task)
		}
	}
	// Tasks that tie stay in the map's order, which like the database's changes between requests.
	slices.SortFunc(tasks, func(a, b *Task) int { return c.sortKey(b).Compare(c.sortKey(a)) })
	tasks = tasks[min(number(r.PathValue("offset")), len(tasks)):]
	rows, whole := []object{}, 0
	for _, task := range tasks[:min(limit, len(tasks))] {
		row := object{"id": task.ID}
		if query.Get("ids") == "" {
			row = c.row(task)
			row["target"] = uploadFolder + task.Name
			whole++
		}
		rows = append(rows, row)
	}
	body["data"], body["buf"] = rows, whole
	body["config"] = fmt.Sprintf("Limit: %d, Offset: %s", limit, cmp.Or(r.PathValue("offset"), "None"))
	reply(w, http.StatusOK, body)
}

// sortKey places a null completed_on where the database does.
func (c *CAPE) sortKey(task *Task) time.Time {
	if task.CompletedOn.IsZero() && !c.config.SQLite {
		return time.Unix(1<<40, 0)
	}
	return task.CompletedOn
}
