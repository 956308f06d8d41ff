//go:build vm

package containers

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"zuno/pkg/tests/internal/harness"
)

const (
	examples = "/share/docs/containers/"
	image    = "localhost/zuno"
)

// makeRoot stands in for the Dockerfile's RUN and COPY lines, which need a registry.
const makeRoot = `
mkdir -p /var/lib/image && cd /var/lib/image
mkdir -p usr/bin usr/lib usr/lib64 usr/local/bin etc
ln -s usr/bin usr/lib usr/lib64 .
for tool in bwrap sh cat sleep true unshare; do
	cp /usr/bin/$tool usr/bin/
	ldd /usr/bin/$tool | grep -o '/[^ ]*'
done | sort -u | while read -r library; do mkdir -p ".${library%/*}" && cp "$library" ".$library"; done
install -d -o 1000 -g 1000 workspace home/zuno
install -d -m 1777 state tmp var/tmp
printf '%s\n' root:x:0:0::/root:/bin/sh zuno:x:1000:1000::/home/zuno:/bin/sh >etc/passwd
tar -cf /var/lib/image.tar .

mkdir -p /etc/containers /etc/apparmor
: >/etc/apparmor/parser.conf # without it, the engines misread the parser's version
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
apparmor_parser -rK ` + examples + `apparmor
`

func TestMain(m *testing.M) {
	if arguments, _ := os.ReadFile("/proc/cmdline"); !strings.Contains(string(arguments), "zuno.guest") {
		fmt.Fprintln(os.Stderr, "these tests start container runtimes, so they run only under `make test-containers`")
		os.Exit(1)
	}
	if output, err := exec.Command("sh", "-ec", makeRoot).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "assembling the image: %v\n%s", err, output)
		os.Exit(1)
	}
	os.Exit(harness.Main(m))
}

// engine is a container runtime's command line.
type engine struct {
	program []string
	daemon  []string
	unmask  string
	// obstacles are what doctor must blame, as the options that remove them are added.
	obstacles []string
	// noAccount stops the engine from inventing an account whose home is the workspace.
	noAccount []string
	// remap gives the container a user namespace of its own, if the engine can.
	remap []string
}

func engines() []engine {
	return []engine{{
		program:   []string{"docker"},
		daemon:    []string{"dockerd", "--storage-driver=vfs", "--bridge=none", "--iptables=false"},
		unmask:    "systempaths=unconfined",
		obstacles: []string{"seccomp", "AppArmor", "/proc"},
	}, {
		program:   []string{"podman", "--runtime=crun", "--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"},
		unmask:    "unmask=/proc/*",
		obstacles: []string{"AppArmor", "/proc"}, // its own seccomp profile allows namespaces
		noAccount: []string{"--passwd=false"},
		remap:     []string{"--uidmap=0:100000:65536"},
	}}
}

// option removes an obstacle, as docs/platforms.md says.
func (e engine) option(obstacle string) string {
	return "--security-opt=" + map[string]string{
		"seccomp":  "seccomp=" + examples + "seccomp.json",
		"AppArmor": "apparmor=zuno-container",
		"/proc":    e.unmask,
	}[obstacle]
}

// confining are all the options that docs/platforms.md recommends.
func (e engine) confining() []string {
	return []string{e.option("seccomp"), e.option("AppArmor"), e.option("/proc"), "--cap-drop=ALL", "--security-opt=no-new-privileges"}
}

// start readies the engine, with an image that has the settings of the Dockerfile's last stage.
// Emulation makes this too slow for the harness's patience.
func (e engine) start(t *testing.T) {
	command := func(args ...string) *exec.Cmd {
		return exec.Command(e.program[0], slices.Concat(e.program[1:], args)...)
	}
	if e.daemon != nil {
		var log strings.Builder
		daemon := exec.Command(e.daemon[0], e.daemon[1:]...)
		daemon.Stderr = &log
		if err := daemon.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan struct{})
		go func() { _ = daemon.Wait(); close(ended) }()
		t.Cleanup(func() { _ = daemon.Process.Signal(syscall.SIGTERM); <-ended })
		for command("version").Run() != nil {
			select {
			case <-ended:
				t.Fatalf("%s: %v\n%s", e.daemon[0], daemon.ProcessState, &log)
			case <-time.After(3 * time.Second):
			}
		}
	}
	dockerfile, err := os.ReadFile(examples + "Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"import"}
	for line := range strings.Lines(string(dockerfile)) {
		switch instruction, _, _ := strings.Cut(line, " "); instruction {
		case "FROM":
			args = args[:1]
		case "ENV", "USER", "WORKDIR", "ENTRYPOINT", "CMD":
			if instruction != "ENV" {
				args = append(args, "--change", strings.TrimSpace(line))
				continue
			}
			for _, variable := range strings.Fields(line)[1:] { // Podman takes one at a time
				args = append(args, "--change", "ENV "+variable)
			}
		}
	}
	if output, err := command(append(args, "/var/lib/image.tar", image)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// host is a world whose workspace and home are mounted into containers.
type host struct {
	*harness.World
	engine
}

func (e engine) newHost(t *testing.T) host {
	h := host{harness.NewWorld(t, harness.User{Name: "root"}), e}
	h.Write("$HOME/.aws/credentials", harness.Canary)
	h.Shell(`chown -R 1000:1000 "$HOME"/.aws "$WORKSPACE" "$OUTSIDE"`)
	return h
}

func (h host) container(options []string, args ...string) *exec.Cmd {
	return h.Command(slices.Concat(h.program, []string{
		"run", "--rm", "--network=none",
		"--volume", harness.BinDir() + ":/usr/local/bin:ro",
		"--volume", h.Workspace + ":/workspace",
		"--volume", h.Outside + ":/outside",
		"--volume", h.Home + "/.aws:/home/zuno/.aws",
	}, options, []string{image}, args)...)
}

func (h host) run(options []string, args ...string) harness.Result {
	h.T.Helper()
	return h.Start(h.container(options, args...)).Wait()
}
