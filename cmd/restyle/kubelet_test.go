package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// kubelet stands in for a node with no GPU. It runs each pod's command as a process, and reports how it ended.
type kubelet struct {
	*testing.T
	server, token string
	client        http.Client
	running       atomic.Int32
	refusedAGPU   atomic.Bool
	rounds        atomic.Int32 // since then
}

type pod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Spec     struct {
		Containers []struct {
			Command    []string
			WorkingDir string
			Resources  struct{ Limits map[string]string }
		}
	}
}

func (k *kubelet) call(method, path string, request, answer any) error {
	body, _ := json.Marshal(request)
	call, _ := http.NewRequest(method, k.server+"/api/v1/namespaces/restyle/pods"+path, bytes.NewReader(body))
	call.Header = http.Header{"Authorization": {"Bearer " + k.token}, "Content-Type": {"application/merge-patch+json"}}
	response, err := k.client.Do(call)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer)
}

func (k *kubelet) report(p pod, status object) {
	_ = k.call("PATCH", "/"+p.Metadata.Name+"/status", object{"status": status}, new(any)) // it may have been deleted
}

func (k *kubelet) start(certificate string) {
	trusted := x509.NewCertPool()
	certificates, _ := os.ReadFile(certificate)
	trusted.AppendCertsFromPEM(certificates)
	k.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	var processes sync.WaitGroup
	k.Cleanup(processes.Wait)
	processes.Go(func() {
		for stops := map[string]context.CancelFunc{}; k.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			var pods struct{ Items []pod }
			if k.call("GET", "", nil, &pods) != nil {
				continue
			} else if k.refusedAGPU.Load() {
				k.rounds.Add(1)
			}
			wanted := map[string]bool{}
			for _, p := range pods.Items {
				if wanted[p.Metadata.Name] = p.Metadata.DeletionTimestamp == ""; stops[p.Metadata.Name] == nil {
					ctx, stop := context.WithCancel(k.Context())
					stops[p.Metadata.Name] = stop
					processes.Go(func() { k.run(ctx, p) })
				}
			}
			for name, stop := range stops {
				if !wanted[name] {
					stop()
				}
			}
		}
	})
}

func (k *kubelet) run(ctx context.Context, p pod) {
	container := p.Spec.Containers[0]
	if container.Resources.Limits["nvidia.com/gpu"] == "1" {
		k.report(p, object{"conditions": []object{{"type": "PodScheduled", "status": "False", "message": "Insufficient nvidia.com/gpu"}}})
		k.refusedAGPU.Store(true)
		return
	}
	k.running.Add(1)
	defer k.running.Add(-1)
	for i, argument := range container.Command {
		container.Command[i] = strings.NewReplacer("$$", "$", "$(", "expanded(").Replace(argument)
	}
	command := exec.CommandContext(ctx, container.Command[0], container.Command[1:]...)
	command.Dir, command.Env, command.WaitDelay = container.WorkingDir, []string{}, 5*time.Second
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	k.report(p, object{"phase": "Running"})
	log, err := command.CombinedOutput()
	phase, end := "Succeeded", object{"exitCode": 0, "reason": "Completed"}
	if err != nil {
		phase, end = "Failed", object{"exitCode": 1, "reason": "Error", "message": string(log[max(0, len(log)-2048):])}
	}
	k.report(p, object{"phase": phase, "containerStatuses": []object{{"name": "stage", "image": "restyle:test", "imageID": "", "ready": false, "restartCount": 0, "state": object{"terminated": end}}}})
}
