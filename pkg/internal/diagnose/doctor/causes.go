package doctor

import (
	"fmt"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/policy"
)

// explain replaces the general hints of a failed check with what fits this host.
func (h Host) explain(f Finding, report probe.Report) Checklist {
	if report.Platform == "darwin" {
		return Checklist{f} // each failure there has one cause, which its hints name
	}
	switch report.Failure.Code {
	case policy.BubblewrapNotFound:
		f.Fixes = []string{h.install()}
	case policy.MissingBubblewrapCapability:
		f.Fixes = []string{
			"Zuno needs bubblewrap 0.8.0 or later: " + h.install(),
			"if this release has none so new, upgrade the distribution, or build bubblewrap and install it as /usr/bin/bwrap, root:root 0755",
		}
	case policy.UntrustedLauncher:
		switch path := pathWithUnmappedOwner(report.Launcher); {
		case path == "":
		case h.InUserNamespace:
			f.Cause = "Zuno is in an outer user namespace that does not map the owner of " + path + ", so it cannot tell root's files from anyone's"
		default:
			f.Cause = "there is no outer user namespace, so " + path + " does belong to that user"
			f.Fixes = []string{"find out why, then reinstall bubblewrap and `sudo chown root:root " + path + "`"}
		}
	case policy.InvalidPolicy:
		if h.Container == Podman && strings.Contains(report.Failure.Detail, "holds the home directory") {
			f.Fixes = append(slices.Clip(f.Fixes), "Podman makes the working directory the home of a user whom the image lacks; `--passwd=false` stops that")
		}
	case policy.DeploymentCapabilityUnavailable:
		return h.blame(f, report.Failure)
	}
	return Checklist{f}
}

// pathWithUnmappedOwner finds a file, from the launcher up, whose owner shows as the
// ID that stands for users whom a user namespace does not map.
func pathWithUnmappedOwner(launcher *trust.Launcher) string {
	if launcher != nil {
		for _, file := range append([]trust.LauncherFile{launcher.LauncherFile}, launcher.Ancestors...) {
			if file.UID == trust.OverflowUID {
				return file.Path
			}
		}
	}
	return ""
}

func (h Host) install() string {
	for _, family := range h.Families {
		switch family {
		case "debian", "ubuntu":
			return "`sudo apt update && sudo apt install bubblewrap`"
		case "fedora", "rhel":
			return "`sudo dnf install bubblewrap`"
		case "arch":
			return "`sudo pacman -S bubblewrap`"
		case "suse", "opensuse":
			return "`sudo zypper install bubblewrap`"
		case "alpine":
			return "`apk add --upgrade bubblewrap`, as root"
		case "gentoo":
			return "`sudo emerge sys-apps/bubblewrap`"
		case "void":
			return "`sudo xbps-install bubblewrap`"
		}
	}
	return "install this distribution's bubblewrap package, so that there is a /usr/bin/bwrap"
}

// obstacle is something on a host that can deny a step of building a sandbox.
type obstacle struct {
	present bool
	// explains means that it accounts for the failure that was seen.
	explains bool
	cause    string
	fixes    []string
}

// blame gives the fault to the first obstacle that accounts for it. A probe stops
// at the first denial and a container has several, so there the rest are noted.
func (h Host) blame(fault Finding, denial *policy.Error) Checklist {
	var notes Checklist
	for _, o := range h.obstacles(denial) {
		switch {
		case !o.present:
		case o.explains && fault.Cause == "":
			fault.Cause, fault.Fixes = o.cause, o.fixes
		case o.explains || h.Container != "":
			notes = append(notes, Finding{Level: Note, Topic: fault.Topic, Text: "may be in the way too: " + o.cause, Fixes: o.fixes})
		}
	}
	if fault.Cause == "" {
		fault.Cause = "nothing that Zuno can read accounts for it; a chroot, or a security module's rule for bwrap, would"
		fault.Fixes = []string{"run Zuno outside any chroot, and look for a denial in `sudo journalctl -k`"}
	}
	return append(Checklist{fault}, notes...)
}

// obstacles lists the surest evidence first.
func (h Host) obstacles(denial *policy.Error) []obstacle {
	at := func(steps ...bwrap.Step) bool { return slices.Contains(steps, bwrap.DeniedStep(denial)) }
	says := func(phrase string) bool { return strings.Contains(denial.Detail, phrase) }
	// Security modules answer EACCES, where the kernel and seccomp answer EPERM.
	byModule := says("Permission denied")
	// To get as far as a masked /proc, bwrap has made its namespaces and other mounts.
	byMasks := len(h.ProcMasks) > 0 && at(bwrap.StepProc) && !byModule
	return []obstacle{
		{
			says("does not support user namespaces"), true,
			"this kernel was built without user namespaces", []string{"boot a kernel with CONFIG_USER_NS=y"},
		},
		{
			h.ZeroLimit != "", at(bwrap.StepNamespace),
			"namespaces are turned off: " + h.ZeroLimit + " is 0", h.sysctl(h.ZeroLimit + "=15000"),
		},
		{
			h.UnprivilegedNamespacesOff, at(bwrap.StepNamespace),
			"user namespaces are turned off: kernel.unprivileged_userns_clone is 0", h.sysctl("kernel.unprivileged_userns_clone=1"),
		},
		{
			len(h.ProcMasks) > 0, byMasks || says("Read-only file system"),
			fmt.Sprintf("/proc is masked or read-only (%s), and a sandbox needs a whole one", strings.Join(h.ProcMasks[:min(len(h.ProcMasks), 3)], ", ")),
			h.unmaskProc(),
		},
		{
			h.RootWithoutSetFcap, at(bwrap.StepUIDMap) && !byModule,
			"Zuno is root without CAP_SETFCAP, which the kernel requires to map root into a user namespace",
			[]string{"run Zuno as another user, who needs no capability"},
		},
		{
			h.AppArmorProfile != "" && !byMasks, byModule,
			"the AppArmor profile " + h.AppArmorProfile + " confines Zuno", h.changeProfile(),
		},
		{
			h.SELinuxType == "container_t", byModule,
			"SELinux confines this container as container_t",
			[]string{"give it the type meant for nested containers: `--security-opt label=type:container_engine_t`"},
		},
		{
			// Only unconfined programs are restricted.
			h.AppArmorRestriction && h.AppArmorProfile == "", byModule || at(bwrap.StepUIDMap, bwrap.StepLoopback),
			"AppArmor restricts unprivileged user namespaces, as Ubuntu does since 24.04, and no profile lets bwrap use one",
			h.allowBubblewrap(),
		},
		{h.Filtered && !byMasks, !byModule, "a seccomp filter applies to Zuno", h.widenFilter()},
	}
}

// outside marks a fix that cannot be made from within a container.
func (h Host) outside() string {
	if h.Container != "" {
		return "on the container's host, "
	}
	return ""
}

func (h Host) sysctl(assignment string) []string {
	return []string{h.outside() + "`sudo sysctl -w " + assignment + "`; the same line in /etc/sysctl.d/60-userns.conf makes it last"}
}

const bubblewrapProfile = "bwrap-userns-restrict"

func (h Host) allowBubblewrap() []string {
	const installed, extra = "/etc/apparmor.d/" + bubblewrapProfile, "/usr/share/apparmor/extra-profiles/" + bubblewrapProfile
	const load = "`sudo apparmor_parser -r " + installed + "`"
	if h.HasBubblewrapProfile && h.Container == "" {
		return []string{"the profile is installed, but not in force; remove any link to it from /etc/apparmor.d/disable, then " + load}
	}
	return []string{
		h.outside() + "Ubuntu 25.04 and later have the profile in the apparmor package, and need only the last step",
		"on 24.04, `sudo apt install apparmor-profiles`, read " + extra + ", and `sudo install -m 0644 " + extra + " /etc/apparmor.d/`",
		load,
	}
}

func (h Host) unmaskProc() []string {
	const caution = "; run it as a user other than root, from whom the masks protect the host"
	switch h.Container {
	case Docker:
		return []string{"start the container with `--security-opt systempaths=unconfined`" + caution}
	case Podman:
		return []string{"start the container with `--security-opt 'unmask=/proc/*'`" + caution}
	case Kubernetes:
		return []string{"set `securityContext.procMount: Unmasked` on the container and `hostUsers: false` on the pod"}
	}
	return []string{"remove those mounts; in a systemd unit, turn off ProtectKernelTunables=, ProtectKernelLogs= and ProtectHostname="}
}

func (h Host) changeProfile() []string {
	const profile = "on the container's host, load Zuno's docs/containers/apparmor with `sudo apparmor_parser -r`"
	switch h.Container {
	case Docker, Podman:
		return []string{profile, "start the container with `--security-opt apparmor=zuno-container`"}
	case Kubernetes:
		return []string{profile, "name zuno-container in `securityContext.appArmorProfile`, with `type: Localhost`"}
	}
	return []string{"allow userns, mount, umount and pivot_root in " + h.AppArmorProfile}
}

func (h Host) widenFilter() []string {
	const profile = "save the output of `zuno doctor --seccomp-profile` on the container's host"
	switch h.Container {
	case Docker, Podman:
		return []string{profile, "start the container with `--security-opt seccomp=FILE`"}
	case Kubernetes:
		return []string{profile + ", under /var/lib/kubelet/seccomp", "name it in `securityContext.seccompProfile`, with `type: Localhost`"}
	}
	return []string{
		"allow clone, unshare, mount, umount2 and pivot_root; `zuno doctor --seccomp-profile` prints a container's profile that does",
		"in a systemd unit, see RestrictNamespaces=, SystemCallFilter= and RestrictAddressFamilies=",
	}
}
