package outcomesreceiver

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	// A grader is often quicker than the agent's SDK, which exports every 5 seconds.
	taskPatience = 8 * time.Second
	lookInterval = 500 * time.Millisecond
)

type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (o *outcomes) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	task, refused := o.take(w, request)
	status, answer := http.StatusAccepted, map[string]string{"namespace": task.Namespace, "task_id": task.ID}
	if refused != nil {
		status, answer = refused.status, map[string]string{"error": refused.message}
	}
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
}

func (o *outcomes) take(w http.ResponseWriter, request *http.Request) (trajectory.Key, *refusal) {
	task := trajectory.Key{ID: request.PathValue("id")}
	r, refused := readReport(w, request)
	if refused == nil && r.Namespace != nil {
		task.Namespace = *r.Namespace
		task = o.successor(request.Context(), task)
	} else if refused == nil {
		task, refused = o.await(request.Context(), task.ID)
	}
	if refused != nil {
		return task, refused
	}
	if err := o.next.ConsumeLogs(request.Context(), r.event(task, time.Now())); err != nil {
		return task, refuse(http.StatusServiceUnavailable, "the outcome was not taken: %v", err)
	}
	return task, nil
}

// successor is the task that took over a name, as far as the store can say at once.
func (o *outcomes) successor(ctx context.Context, task trajectory.Key) trajectory.Key {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	found, _ := o.locate(ctx, task.ID) // the name as given will do
	for _, key := range found {
		if key.Namespace == task.Namespace {
			return key
		}
	}
	return task
}

func (o *outcomes) await(ctx context.Context, id string) (trajectory.Key, *refusal) {
	const remedy = `Give "namespace" ("" for none) to record the outcome in any case`
	deadline := time.Now().Add(taskPatience)
	ctx, cancel := context.WithTimeout(ctx, 2*taskPatience)
	defer cancel()
	for ; ; time.Sleep(lookInterval) {
		switch found, err := o.locate(ctx, id); {
		case err != nil:
			return trajectory.Key{}, refuse(http.StatusServiceUnavailable, "the task cannot be looked up: %s. %s", o.store.Describe(err), remedy)
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return trajectory.Key{}, refuse(http.StatusConflict,
				`%d namespaces have a task with this id, such as %q and %q: give "namespace"`, len(found), found[0].Namespace, found[1].Namespace)
		case time.Now().After(deadline):
			return trajectory.Key{}, refuse(http.StatusNotFound, "no task has the id %.200q. %s", id, remedy)
		}
	}
}

func (o *outcomes) locate(ctx context.Context, id string) ([]trajectory.Key, error) {
	db, err := o.store.DB()
	if err != nil {
		return nil, err
	}
	return db.Locate(ctx, id)
}
