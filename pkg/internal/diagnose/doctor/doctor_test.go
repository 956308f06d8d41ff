package doctor

import (
	"strings"
	"testing"
	"testing/fstest"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

type files = map[string]string

func hostOf(layers ...files) Host {
	root := fstest.MapFS{}
	for _, layer := range layers {
		for name, content := range layer {
			root[name] = &fstest.MapFile{Data: []byte(content + "\n")}
		}
	}
	return read(root)
}

func failedWith(err error) probe.Report {
	return probe.Report{Failure: policy.AsError(err), Checks: []probe.Check{{Name: probe.CheckDiscovery, Status: probe.Failed}}}
}

func printed(t *testing.T, list Checklist) string {
	t.Helper()
	var out strings.Builder
	if err := list.Print(&out, false); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestDenialsAreToldApart(t *testing.T) {
	const (
		noNamespace = "No permissions to create new namespace, likely because the kernel does not allow non-privileged user namespaces."
		noProc      = "Can't mount proc on /newroot/proc: Operation not permitted"
		noMount     = "Failed to make / slave: Permission denied"
	)
	ubuntu := files{"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1", "proc/self/attr/apparmor/current": "unconfined"}
	filtered := files{"proc/self/status": "NoNewPrivs:\t0\nSeccomp:\t2\nSeccomp_filters:\t1"}
	masked := files{"proc/self/mountinfo": "1 0 0:5 / /proc rw - proc proc rw\n2 1 0:5 /sys /proc/sys ro,nosuid - proc proc rw"}
	docker := files{".dockerenv": "", "proc/self/attr/apparmor/current": "docker-default (enforce)"}
	podman := files{"run/.containerenv": "", "proc/self/attr/current": "system_u:system_r:container_t:s0:c1,c2\x00"}
	pod := files{"var/run/secrets/kubernetes.io/serviceaccount/namespace": "default"}
	for name, c := range map[string]struct {
		host       Host
		bwrap      string
		cause, fix string
		notes      int
	}{
		"Ubuntu 25.04":        {hostOf(ubuntu, files{"etc/apparmor.d/bwrap-userns-restrict": "profile bwrap"}), "setting up uid map: Permission denied", "as Ubuntu does", "installed, but not in force", 0},
		"Ubuntu, UID map":     {hostOf(ubuntu), "setting up uid map: Permission denied", "as Ubuntu does", "apparmor_parser -r", 0},
		"Ubuntu, loopback":    {hostOf(ubuntu), "loopback: Failed RTM_NEWADDR: Operation not permitted", "as Ubuntu does", "bwrap-userns-restrict", 0},
		"Ubuntu, in a unit":   {hostOf(ubuntu, filtered), noNamespace, "seccomp", "RestrictNamespaces=", 0},
		"Debian's switch":     {hostOf(files{"proc/sys/kernel/unprivileged_userns_clone": "0"}), noNamespace, "turned off", "unprivileged_userns_clone=1", 0},
		"no kernel support":   {hostOf(), "Creating new namespace failed, likely because the kernel does not support user namespaces.", "built without", "CONFIG_USER_NS", 0},
		"Docker's defaults":   {hostOf(ubuntu, docker, filtered, masked), noNamespace, "seccomp", "--security-opt seccomp=FILE", 2},
		"Docker's AppArmor":   {hostOf(ubuntu, docker, filtered, masked), noMount, "docker-default", "--security-opt apparmor=zuno-container", 2},
		"Docker's masks":      {hostOf(docker, filtered, masked), noProc, "/proc/sys", "systempaths=unconfined", 0},
		"Docker on Ubuntu":    {hostOf(ubuntu, files{".dockerenv": ""}), "setting up uid map: Permission denied", "as Ubuntu does", "on the container's host", 0},
		"Podman's SELinux":    {hostOf(podman), "Failed to mount tmpfs: Permission denied", "SELinux", "container_engine_t", 0},
		"Podman's masks":      {hostOf(podman, masked), noProc, "masked", "unmask=/proc/*", 1},
		"root with no rights": {hostOf(files{"proc/self/status": "Uid:\t0\t0\t0\t0\nCapEff:\t000001ff7fffffff"}), "setting up uid map: Operation not permitted", "CAP_SETFCAP", "another user", 0},
		"a pod's masks":       {hostOf(pod, masked), noProc, "masked", "procMount: Unmasked", 0},
		"a pod's seccomp":     {hostOf(pod, filtered), noNamespace, "seccomp", "seccompProfile", 0},
		"no evidence at all":  {hostOf(files{"proc/self/mountinfo": "2 1 0:6 / /proc/sys/fs/binfmt_misc rw - autofs systemd-1 rw"}), noProc, "nothing that Zuno can read", "journalctl", 0},
	} {
		list := Diagnose(failedWith(bwrap.FailedProbe{Output: "bwrap: " + c.bwrap}.Classify()), c.host, nil)
		text, fault := printed(t, list), list[1]
		if fault.Level != Fault || !strings.Contains(fault.Cause, c.cause) || !strings.Contains(strings.Join(fault.Fixes, "\n"), c.fix) ||
			strings.Count(text, "may be in the way too") != c.notes {
			t.Errorf("%s: want %q, %q and %d notes, got\n%s", name, c.cause, c.fix, c.notes, text)
		}
		for _, broad := range []string{"--privileged", "--network", "share-net", "cap-add", "seccomp=unconfined", "apparmor_restrict_unprivileged_userns=0"} {
			if strings.Contains(text, broad) {
				t.Errorf("%s: suggests %s:\n%s", name, broad, text)
			}
		}
	}
}

func TestInstallCommandFitsTheDistribution(t *testing.T) {
	for release, command := range map[string]string{
		"ID=linuxmint\nID_LIKE=\"ubuntu debian\"":               "apt install",
		"VERSION_ID=9\nID=\"rocky\"\nID_LIKE=\"rhel fedora\"":   "dnf install",
		"ID=manjaro\nID_LIKE=arch":                              "pacman -S",
		"ID=\"opensuse-tumbleweed\"\nID_LIKE=\"opensuse suse\"": "zypper install",
		"ID=alpine": "apk add",
		"":          "this distribution's bubblewrap package",
	} {
		for _, code := range []policy.Code{policy.BubblewrapNotFound, policy.MissingBubblewrapCapability} {
			text := printed(t, Diagnose(failedWith(policy.Errorf(code, "")), hostOf(files{"usr/lib/os-release": release}), nil))
			if !strings.Contains(text, command) {
				t.Errorf("%q: want %q, got\n%s", release, command, text)
			}
		}
	}
}

func TestWSL1GetsItsFix(t *testing.T) {
	list := Diagnose(failedWith(bwrap.CheckKernel("4.4.0-19041-Microsoft")), Host{}, nil)
	if text := printed(t, list); !list.Faulty() || !strings.Contains(text, "wsl --set-version") {
		t.Errorf("got\n%s", text)
	}
}

func TestKernelGapsAreListedAndTextStaysText(t *testing.T) {
	report := failedWith(policy.Errorf(policy.InvalidPath, "no \x1b[2J\nok"))
	report.Capabilities.NotEnforced = []sandbox.Gap{{Name: "host_fifos", Detail: "no Landlock"}}
	if text := printed(t, Diagnose(report, Host{}, nil)); !strings.Contains(text, `no \x1b[2J\nok`) || !strings.Contains(text, "note  kernel     host_fifos: no Landlock\n") {
		t.Errorf("got\n%s", text)
	}
}
