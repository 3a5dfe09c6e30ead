package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"restyle/pkg/config"
)

// Kubernetes is a Scheduler, through kubectl. It needs only to create, list and delete Jobs, and to list pods.
type Kubernetes struct {
	config.Kubernetes
	Resources config.Cluster
}

// The labels of a Job and its pods. Kubernetes adds the last.
const (
	managerLabel = "app.kubernetes.io/managed-by"
	nameLabel    = "restyle/stage"
	jobLabel     = "job-name"
)

// Chains implements Scheduler.
func (Kubernetes) Chains() bool { return false }

func (k Kubernetes) kubectl(ctx context.Context, input []byte, arguments ...string) (string, error) {
	if k.Namespace != "" {
		arguments = append(arguments, "--namespace="+k.Namespace)
	}
	return call(ctx, input, "kubectl", arguments...)
}

// Submit implements Scheduler.
func (k Kubernetes) Submit(ctx context.Context, job Job) (string, error) {
	manifest, err := json.Marshal(k.manifest(job))
	if err != nil {
		return "", err
	}
	// The server validates it anyway, and kubectl would first fetch the whole schema.
	return k.kubectl(ctx, manifest, "create", "--filename=-", "--validate=false", "--output=jsonpath={.metadata.name}")
}

// resource is what we read of a Job or a pod.
type resource struct {
	Kind     string
	Metadata struct {
		Name, DeletionTimestamp string
		Labels                  map[string]string
	}
	Status struct {
		Message           string
		Conditions        []condition
		ContainerStatuses []struct {
			State struct{ Waiting, Terminated condition }
		}
	}
}

type condition struct {
	Type, Status, Reason, Message string
	ExitCode                      int
}

func (k Kubernetes) list(ctx context.Context, kinds, selector string) ([]resource, error) {
	answer, err := k.kubectl(ctx, nil, "get", kinds, "--selector="+selector, "--output=json")
	var list struct{ Items []resource }
	if err == nil {
		err = json.Unmarshal([]byte(answer), &list)
	}
	return list.Items, err
}

// Live implements Scheduler.
func (k Kubernetes) Live(ctx context.Context) (map[string]Status, error) {
	all, err := k.list(ctx, "pods,jobs", managerLabel+"=restyle")
	live, waiting := map[string]Status{}, map[string]string{}
	for _, r := range all { // the pods come first
		ended := slices.ContainsFunc(r.Status.Conditions, func(c condition) bool {
			return c.Status == "True" && (c.Type == "Complete" || c.Type == "Failed")
		})
		if r.Kind == "Pod" {
			waiting[r.Metadata.Labels[jobLabel]] = r.hindrance()
		} else if !ended && r.Metadata.DeletionTimestamp == "" {
			live[r.Metadata.Labels[nameLabel]] = Status{r.Metadata.Name, waiting[r.Metadata.Name]}
		}
	}
	return live, err
}

// hindrance is why a pod has not started, such as a missing image or no free GPU.
func (r resource) hindrance() string {
	if containers := r.Status.ContainerStatuses; len(containers) > 0 {
		return containers[0].State.Waiting.Message
	}
	for _, c := range r.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return c.Message
		}
	}
	return ""
}

// Cancel implements Scheduler.
func (k Kubernetes) Cancel(ctx context.Context, ids []string) error {
	_, err := k.kubectl(ctx, nil, append([]string{"delete", "jobs", "--ignore-not-found", "--wait=false"}, ids...)...)
	return err
}

// Log implements Scheduler. A pod's status keeps the end of its log, even when its node has gone.
func (k Kubernetes) Log(ctx context.Context, _ Job, id string) string {
	pods, err := k.list(ctx, "pods", jobLabel+"="+id)
	if err != nil {
		return err.Error()
	}
	var log strings.Builder
	for _, pod := range pods {
		log.WriteString(pod.Status.Message)
		for _, container := range pod.Status.ContainerStatuses {
			end := container.State.Terminated
			fmt.Fprintf(&log, "%s\npod %s: %s, with status %d\n", strings.TrimSpace(end.Message), pod.Metadata.Name, end.Reason, end.ExitCode)
		}
	}
	return cmp.Or(log.String(), "its pod has gone")
}
