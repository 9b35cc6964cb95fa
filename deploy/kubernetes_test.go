//go:build linux

package deploy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

var manifests = []string{"kubernetes/daemonset.yaml", "kubernetes/sidecar.yaml"}

func TestManifestsArgumentsWorkWithOnlyTheRightToCapture(t *testing.T) {
	clitest.Need(t, "setpriv")
	binary := clitest.Binary(t)
	clitest.Isolate(t)
	for _, manifest := range manifests {
		text := read(t, manifest)
		args := []string{"--bounding-set=-all,+net_raw", "--no-new-privs", binary, "record"}
		places := strings.NewReplacer("$(POD_IP)", "127.0.0.1", "/var/lib/rmqsniff", t.TempDir())
		for _, arg := range regexp.MustCompile(`(?m)^ +- (--.*)$`).FindAllStringSubmatch(text, -1) {
			args = append(args, places.Replace(arg[1]))
		}
		p := clitest.Start(t, "setpriv", args...)
		p.Says("serving metrics at http://127.0.0.1:9464/(?s:.*)capturing on any")
		p.Stop(syscall.SIGTERM)

		budget := mebibytes(t, text, `--memory=(\d+)([MG])iB`)
		if limit := mebibytes(t, text, `limits: { memory: (\d+)([MG])i }`); 2*limit != 3*budget {
			t.Errorf("%s has a limit of %d MiB for a budget of %d MiB", manifest, limit, budget)
		}
	}
}

func mebibytes(t *testing.T, text, pattern string) int {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	number, err := strconv.Atoi(found[1])
	clitest.Check(t, err)
	if found[2] == "G" {
		return number << 10
	}
	return number
}

func TestAPIServerAcceptsTheManifests(t *testing.T) {
	clitest.Need(t, "etcd", "kube-apiserver", "kubectl")
	clitest.Isolate(t)
	folder := t.TempDir()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	clitest.Check(t, err)
	keyFile, tokens := filepath.Join(folder, "key"), filepath.Join(folder, "tokens")
	clitest.Check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	clitest.Check(t, os.WriteFile(tokens, []byte("test,test,1,system:masters\n"), 0o600))
	clitest.Start(t, "etcd", "--data-dir", filepath.Join(folder, "etcd"))
	clitest.Start(t, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir="+folder, "--token-auth-file="+tokens,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer=https://test", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)

	kubectl := []string{"--kubeconfig=" + os.DevNull, "--cache-dir=" + folder, "--server=https://127.0.0.1:6443", "--token=test", "--insecure-skip-tls-verify"}
	clitest.Eventually(t, "the API server", func() bool {
		return exec.Command("kubectl", append(kubectl, "get", "namespace", "default")...).Run() == nil
	})
	for _, manifest := range manifests {
		t.Log(clitest.Run(t, "", "kubectl", append(kubectl, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", manifest)...))
	}
}
