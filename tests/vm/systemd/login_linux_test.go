//go:build vm

// Package systemd tests limits in real logins: systemd, logind, PAM and a user's
// manager, booted in the guest of `make test-vm-systemd`.
package systemd

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"zuno/pkg/tests/internal/harness"
	"zuno/pkg/tests/internal/runaway"
)

func TestMain(m *testing.M) {
	if arguments, _ := os.ReadFile("/proc/cmdline"); !strings.Contains(string(arguments), "zuno.guest") {
		fmt.Fprintln(os.Stderr, "these tests boot systemd, so they run only under `make test-vm-systemd`")
		os.Exit(1)
	}
	os.Exit(harness.Main(m))
}

// install writes what Debian's installer would, and masks the units that set up hardware.
const install = `
printf '%s\n' messagebus:x:100:100::/:/bin/false pat:x:1000:1000::/home/pat:/bin/sh >>/etc/passwd
printf '%s\n' root:x:0: messagebus:x:100: pat:x:1000: >/etc/group
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
mkdir -p /etc/pam.d /etc/systemd/system /home/pat/work /root/work /var/lib/systemd /var/log
chown -R pat: /home/pat
for service in runuser-l systemd-user; do
	printf '%s required pam_permit.so\n' auth account session >/etc/pam.d/$service
	echo 'session required pam_systemd.so' >>/etc/pam.d/$service
done
cd /etc/systemd/system
for unit in /usr/lib/systemd/system/sysinit.target.wants/*; do ln -s /dev/null "${unit##*/}"; done
printf '[Unit]\nWants=dbus.service systemd-logind.service\n' >logins.target
mkdir -p /var/lib/systemd/linger && touch /var/lib/systemd/linger/pat`

// machine is a running systemd, by its number outside its PID namespace.
type machine string

func boot(t *testing.T) machine {
	if output, err := exec.Command("sh", "-ec", install).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	unshare := exec.Command("unshare", "--pid", "--kill-child", "--mount-proc", "/usr/lib/systemd/systemd", "--unit=logins.target", "--log-target=console")
	unshare.Env = []string{"container=test"}
	if err := unshare.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unshare.Process.Kill() })
	for deadline := time.Now().Add(4 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		child, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", unshare.Process.Pid))
		m := machine(strings.TrimSpace(string(child)))
		if _, err := os.Stat("/proc/" + string(m) + "/root/run/user/1000/bus"); err == nil {
			return m
		}
	}
	t.Fatal("the user's manager did not start")
	return ""
}

// login runs a script in a new session, as sshd would, and requires each of wanted in its output.
func (m machine) login(t *testing.T, user, script string, wanted ...string) {
	t.Helper()
	script = fmt.Sprintf("export PATH=%s:/usr/bin RUNAWAY='%s'; cd work; rm -f survived; %s", harness.BinDir(), runaway.Memory, script)
	output, err := exec.Command("nsenter", "--target", string(m), "--pid", "--mount", "runuser", "--login", user, "--command", script).CombinedOutput()
	for _, text := range wanted {
		if !strings.Contains(string(output), text) {
			t.Errorf("want %q, got %v and:\n%s", text, err, output)
		}
	}
}

func TestLimitsInALogin(t *testing.T) {
	const (
		outgrow = "zuno run " + runaway.MemoryLimit + ` -c "$RUNAWAY"; echo "exit $?"`
		report  = `zuno debug sandbox --memory=64M | tr -d ' \n' | grep -o '"ready":[a-z]*\|"name":"memory_limit"' | tr '\n' ,; echo end; `
		scope   = "systemd-run --quiet --user --scope "
		native  = "zuno run --sandbox-backend=native "
	)
	m, stopped := boot(t), []string{"memory limit of 40M", "exit 137"}
	for _, c := range []struct {
		name, user, script string
		wanted             []string
	}{
		{"no limit", "pat", native + `-c 'cat /proc/self/cgroup; eval "$RUNAWAY"'; ls`, []string{"/user-1000.slice/session-", "survived"}},
		{"session", "pat", report + outgrow, append(stopped, `"ready":true,end`)},
		{"root's session", "root", outgrow + `; zuno run --pids=6 -c 'cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/pids.max'`, append(stopped, "\n6\n")},
		{"terminal's scope", "pat", scope + outgrow, stopped},
		{"delegated scope", "pat", scope + "--unit=given -p Delegate=yes sh -c '" + outgrow + "; cat /proc/self/cgroup'", append(stopped, "/given.scope/zuno-callers")},
		{"native pids", "pat", native + `--pids=6 -c 'cat /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/pids.max'`, []string{"\n6\n"}},
		{
			"outer limits", "pat", scope + "-p MemoryMax=200M -p TasksMax=99 " + native +
				`--memory=1G -c 'cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/..; cat memory.max pids.max'`,
			[]string{"209715200\n99\n"},
		},
		{"nothing is left", "pat", `sleep 2; echo "units: $(systemctl --user list-units --all --no-legend 'zuno-*' | wc -l)"`, []string{"units: 0"}},
		{
			"no user bus", "pat", "rm $XDG_RUNTIME_DIR/bus; " + report + "zuno run --memory=64M -- true; " + scope + "-p Delegate=yes " + outgrow,
			append(stopped, `"ready":false,`, `"name":"memory_limit"`, "unsupported_policy", "dbus-user-session"),
		},
	} {
		t.Run(c.name, func(t *testing.T) { m.login(t, c.user, c.script, c.wanted...) })
	}
}
