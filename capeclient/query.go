package capeclient

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
)

// Status returns the state of a task.
func (c *Client) Status(ctx context.Context, id int) (Status, error) {
	data, err := c.call(ctx, &request{
		op: fmt.Sprintf("get the status of task %d", id), section: "taskstatus", path: fmt.Sprintf("/tasks/status/%d/", id),
	})
	return Status(data.String()), err
}

// View returns a task. For a [Recovered] one it returns the task that replaced
// it, which has another ID.
func (c *Client) View(ctx context.Context, id int) (*Task, error) {
	data, err := c.call(ctx, &request{
		op: fmt.Sprintf("view task %d", id), section: "taskview", path: fmt.Sprintf("/tasks/view/%d/", id),
	})
	if err != nil {
		return nil, err
	}
	task := readTask(data)
	return &task, nil
}

// A Filter chooses a page of tasks. The zero Filter chooses the first page of all.
type Filter struct {
	// Option is text that the options must contain anywhere, even inside a
	// value. In it, "_" stands for any character and "%" for any text.
	Option string
	// Statuses, if any, are the states wanted.
	Statuses []Status
	// IDsOnly leaves all other fields of each task zero, which is far cheaper.
	IDsOnly bool
	// Limit is the size of the page, by default 50. CAPE silently lowers it to
	// its own limit, so only an empty page is sure to be the last.
	Limit  int
	Offset int
}

// List returns one page of tasks, the last to complete first. Tasks that have
// not completed come before those on PostgreSQL and after them on SQLite, in no
// stable order: a task can be on two pages, or on none.
func (c *Client) List(ctx context.Context, filter Filter) ([]Task, error) {
	query := url.Values{}
	if filter.Option != "" {
		query.Set("option", filter.Option)
	}
	if len(filter.Statuses) > 0 {
		names := make([]string, len(filter.Statuses))
		for i, status := range filter.Statuses {
			names[i] = string(status)
		}
		query.Set("status", strings.Join(names, "|"))
	}
	if filter.IDsOnly {
		query.Set("ids", "1")
	}
	data, err := c.call(ctx, &request{
		op: "list tasks", section: "tasklist", query: query,
		path: fmt.Sprintf("/tasks/list/%d/%d/", cmp.Or(filter.Limit, 50), filter.Offset),
	})
	var tasks []Task
	for _, row := range data.Array() {
		tasks = append(tasks, readTask(row))
	}
	return tasks, err
}

// Delete removes a task with its report and files. A task that is not
// [Reported] is removed only if it is in the status given.
func (c *Client) Delete(ctx context.Context, id int, status Status) error {
	path := fmt.Sprintf("/tasks/delete/%d/", id)
	if status != Reported && status != "" {
		path += url.PathEscape(string(status)) + "/"
	}
	_, err := c.call(ctx, &request{op: fmt.Sprintf("delete task %d", id), section: "taskdelete", path: path, once: true})
	return err
}

// Machines returns CAPE's guests.
func (c *Client) Machines(ctx context.Context) ([]Machine, error) {
	data, err := c.call(ctx, &request{op: "list the machines", section: "machinelist", path: "/machines/list/"})
	var machines []Machine
	for _, row := range data.Array() {
		machines = append(machines, Machine{Label: row.Get("label").Str})
	}
	return machines, err
}
