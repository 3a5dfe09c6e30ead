package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/run"
)

type object = map[string]any

// Check refuses settings with which no pod could run, or see the store.
func (k Kubernetes) Check(store run.Store) error {
	switch {
	case k.Image == "" || k.Volume == "":
		return fault.Inputf("executor is kubernetes: set kubernetes.image to restyle's image, and kubernetes.volume to a claim that its pods can share")
	case !k.shares(string(store)):
		return fault.Inputf("%s is outside kubernetes.mount (%s), so no pod would see it: put the run, or store, on the shared volume", store, k.Mount)
	}
	return nil
}

func (k Kubernetes) shares(path string) bool {
	within, err := filepath.Rel(k.Mount, path)
	return err == nil && filepath.IsAbs(path) && filepath.IsLocal(within)
}

// manifest is a Job that Kubernetes starts again only after an eviction. The submitter judges any other end.
func (k Kubernetes) manifest(job Job) object {
	const keptSeconds, secondsToSave = 3600, 60
	labels := object{managerLabel: "restyle", nameLabel: job.Name}
	pod := object{
		"containers":                    []object{k.container(job)},
		"restartPolicy":                 "Never",
		"terminationGracePeriodSeconds": secondsToSave,
		"automountServiceAccountToken":  false,
		"enableServiceLinks":            false, // a Service named restyle would set RESTYLE_ variables
		"volumes":                       []object{{"name": "shared", "persistentVolumeClaim": object{"claimName": k.Volume}}},
		// As the submitter, so that each can change the other's files.
		"securityContext": object{"runAsUser": os.Getuid(), "runAsGroup": os.Getgid(), "runAsNonRoot": os.Getuid() != 0, "seccompProfile": object{"type": "RuntimeDefault"}},
	}
	nodes := object{}
	for _, label := range k.Nodes {
		name, value, _ := strings.Cut(label, "=")
		nodes[name] = value
	}
	if pod["nodeSelector"] = nodes; job.GPU {
		pod["tolerations"] = []object{{"key": k.GPU, "operator": "Exists", "effect": "NoSchedule"}}
	}
	if k.PullSecret != "" {
		pod["imagePullSecrets"] = []object{{"name": k.PullSecret}}
	}
	if k.Resources.Time > 0 {
		pod["activeDeadlineSeconds"] = max(1, int(k.Resources.Time.Seconds()))
	}
	return object{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": object{"generateName": job.Name + "-", "labels": labels},
		"spec": object{
			"backoffLimit": 0, "ttlSecondsAfterFinished": keptSeconds,
			"podFailurePolicy": object{"rules": []object{{"action": "Ignore", "onPodConditions": []object{{"type": "DisruptionTarget", "status": "True"}}}}},
			"template":         object{"metadata": object{"labels": labels}, "spec": pod},
		},
	}
}

func (k Kubernetes) container(job Job) object {
	limits := object{"cpu": k.Resources.CPUs}
	if k.Resources.MemoryMB > 0 {
		limits["memory"] = fmt.Sprint(k.Resources.MemoryMB, "Mi")
	}
	if job.GPU {
		limits[k.GPU] = 1
	}
	literal := strings.NewReplacer("$", "$$").Replace // or Kubernetes would expand $(NAME)
	command := []string{"restyle"}
	for _, argument := range job.Arguments {
		command = append(command, literal(argument))
	}
	var variables []object
	for _, name := range []string{hub.ShelfVariable, "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"} {
		if value := os.Getenv(name); value != "" && (!filepath.IsAbs(value) || k.shares(value)) {
			variables = append(variables, object{"name": name, "value": literal(value)})
		}
	}
	folder, _ := os.Getwd()
	if !k.shares(folder) {
		folder = k.Mount
	}
	return object{
		"name": "stage", "image": k.Image, "command": command, "env": variables, "workingDir": folder,
		"resources":                object{"limits": limits},
		"volumeMounts":             []object{{"name": "shared", "mountPath": k.Mount}},
		"terminationMessagePolicy": "FallbackToLogsOnError",
		"securityContext":          object{"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": object{"drop": []string{"ALL"}}},
	}
}
