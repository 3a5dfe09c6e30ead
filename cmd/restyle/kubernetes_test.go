package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": "apiserver.crt"}}],
"users": [{"name": "test", "user": {"token": %q}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "restyle"}}]}`

// startKubernetes gives restyle the rights of the service in docker/kubernetes.yaml, and no more.
func startKubernetes(t *testing.T) (*cluster, *kubelet) {
	c, state := newCluster(t, "etcd", "kube-apiserver", "kube-controller-manager", "kubectl"), t.TempDir()
	in := func(name string) string { return filepath.Join(state, name) }
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	port, etcd, peers := c.freePort(), fmt.Sprint("http://127.0.0.1:", c.freePort()), fmt.Sprint("http://127.0.0.1:", c.freePort())
	k := &kubelet{T: t, server: fmt.Sprint("https://127.0.0.1:", port), token: rand.Text()}
	writeFiles(t, state, map[string]string{
		"tokens": k.token + ",admin,admin,system:masters\n", "admin": fmt.Sprintf(kubeconfig, k.server, k.token),
		"key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	t.Setenv("KUBECACHEDIR", in("cache"))
	admin := func(arguments ...string) *exec.Cmd {
		return exec.Command("kubectl", append(arguments, "--kubeconfig="+in("admin"))...)
	}
	c.daemon("etcd", "--data-dir="+in("etcd"), "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peers)
	c.daemon("kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+state, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		fmt.Sprint("--secure-port=", port), "--token-auth-file="+in("tokens"), "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file="+in("key"), "--service-account-signing-key-file="+in("key"))
	c.eventually("the API server is ready", func() bool { return admin("get", "--raw=/readyz").Run() == nil })
	c.daemon("kube-controller-manager", "--kubeconfig="+in("admin"), "--secure-port=0", "--leader-elect=false", "--controllers=job,serviceaccount,garbagecollector")
	if applied := mustFinish(t, admin("apply", "--filename=../../docker/kubernetes.yaml")); strings.Contains(applied, "Warning") {
		t.Errorf("the manifests gave %s", applied)
	}
	if os.Getuid() == 0 { // a stage's pod runs as its submitter
		mustFinish(t, admin("label", "--overwrite", "namespace", "restyle", "pod-security.kubernetes.io/enforce=baseline"))
	}
	c.eventually("pods can be made", func() bool { return admin("get", "serviceaccount", "default").Run() == nil })
	writeFiles(t, state, map[string]string{"restyle": fmt.Sprintf(kubeconfig, k.server, strings.TrimSpace(mustFinish(t, admin("create", "token", "restyle"))))})
	t.Setenv("KUBECONFIG", in("restyle"))
	k.start(in("apiserver.crt"))
	c.flags = append(c.flags, "--set=executor=kubernetes", "--set=kubernetes.image=restyle:test", "--set=kubernetes.volume=restyle", "--set=kubernetes.mount="+c.folder, "--set=cluster.poll=500ms")
	c.live = func() int { return int(k.running.Load()) }
	return c, k
}

func TestKubernetes(t *testing.T) {
	c, k := startKubernetes(t)
	c.survives(func(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) })
	c.showsAFailedStage()
	c.servesAJob()

	withGPUs, log := c.background(c.train("gpu", append(c.flags, "--device=cuda")...))
	c.eventually("a pod asks for a GPU", k.refusedAGPU.Load)
	c.eventually("its submitter has had time to look", func() bool { return k.rounds.Load() > 30 })
	_ = withGPUs.Process.Signal(syscall.SIGTERM)
	if _ = withGPUs.Wait(); !strings.Contains(log.String(), "Insufficient nvidia.com/gpu") {
		t.Errorf("the log does not say why the pods wait: %s", log)
	}
	outside := c.train("outside", append(c.flags, "--set=kubernetes.mount=/elsewhere")...)
	if output, _ := outside.CombinedOutput(); outside.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "outside kubernetes.mount") {
		t.Errorf("got %v and %s", outside.ProcessState, output)
	}
}
