package doctor

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/diagnose/probe"
)

// Host is the facts that tell one cause of a failed probe from another. What
// could not be read is left zero.
type Host struct {
	Name string // of the distribution
	// Families are the distribution's ID and then those that it is like.
	Families  []string
	Kernel    string
	Container Container

	// ZeroLimit names a sysctl that allows no namespace of a needed kind.
	ZeroLimit string
	// UnprivilegedNamespacesOff is kernel.unprivileged_userns_clone=0.
	UnprivilegedNamespacesOff bool
	// AppArmorRestriction is kernel.apparmor_restrict_unprivileged_userns=1.
	AppArmorRestriction bool
	// HasBubblewrapProfile means that the profile is installed, as it is from Ubuntu 25.04 on.
	HasBubblewrapProfile bool

	// These are about this process.
	Filtered        bool   // a seccomp filter applies
	AppArmorProfile string // the one that is enforced
	SELinuxType     string
	InUserNamespace bool
	// RootWithoutSetFcap is root whose capabilities were dropped.
	RootWithoutSetFcap bool
	// ProcMasks are the mounts that cover part of /proc or make it read-only.
	ProcMasks []string
}

// Container names what runs the container that Zuno is in, or is "".
type Container string

// The containers that have options of their own.
const (
	Docker     Container = "docker"
	Podman     Container = "podman"
	Kubernetes Container = "kubernetes"
)

// read takes the facts that are files from a Linux root directory.
func read(root fs.FS) Host {
	text := func(name string) string {
		content, _ := fs.ReadFile(root, name) // most hosts lack most of these
		return strings.Trim(string(content), "\n\x00")
	}
	status := text("proc/self/status")
	release := cmp.Or(text("etc/os-release"), text("usr/lib/os-release"))
	h := Host{
		Name:                      field(release, "PRETTY_NAME="),
		Families:                  strings.Fields(field(release, "ID=") + " " + field(release, "ID_LIKE=")),
		Container:                 cmp.Or(markedContainer(root), Container(text("run/systemd/container"))),
		UnprivilegedNamespacesOff: text("proc/sys/kernel/unprivileged_userns_clone") == "0",
		AppArmorRestriction:       text("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
		HasBubblewrapProfile:      text("etc/apparmor.d/"+bubblewrapProfile) != "",
		Filtered:                  field(status, "Seccomp:") == "2",
		ProcMasks:                 procMasks(text("proc/self/mountinfo")),
	}
	if ids := strings.Fields(text("proc/self/uid_map")); len(ids) > 0 {
		h.InUserNamespace = !slices.Equal(ids, []string{"0", "0", "4294967295"})
	}
	if capabilities, err := strconv.ParseUint(field(status, "CapEff:"), 16, 64); err == nil {
		const setFcap = 1 << 31
		h.RootWithoutSetFcap = strings.HasPrefix(field(status, "Uid:"), "0\t") && capabilities&setFcap == 0
	}
	label := cmp.Or(text("proc/self/attr/apparmor/current"), text("proc/self/attr/current"))
	if profile, enforced := strings.CutSuffix(label, " (enforce)"); enforced {
		h.AppArmorProfile = profile
	} else if context := strings.Split(label, ":"); len(context) >= 3 {
		h.SELinuxType = context[2]
	}
	return h
}

// field returns the rest of the first line that starts with prefix.
func field(text, prefix string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return strings.Trim(value, "\"' \t\n")
		}
	}
	return ""
}

func markedContainer(root fs.FS) Container {
	for _, marker := range [...]struct {
		path      string
		container Container
	}{{"var/run/secrets/kubernetes.io", Kubernetes}, {"run/.containerenv", Podman}, {".dockerenv", Docker}} {
		if _, err := fs.Stat(root, marker.path); err == nil {
			return marker.container
		}
	}
	return ""
}

func procMasks(mountinfo string) (masks []string) {
	for line := range strings.Lines(mountinfo) {
		fields := strings.Fields(line)
		if len(fields) < 6 {
			continue
		}
		switch point, options := fields[4], fields[5]; point {
		case "/proc/sys/fs/binfmt_misc", "/proc/fs/nfsd": // always empty, so the kernel lets them be covered
		case "/proc":
			if strings.HasPrefix(options, "ro") {
				masks = append(masks, point)
			}
		default:
			if strings.HasPrefix(point, "/proc/") {
				masks = append(masks, point)
			}
		}
	}
	return masks
}

func (h Host) describe(report probe.Report) string {
	parts := []string{h.Name, strings.TrimSpace(report.Platform + "/" + report.Architecture + " " + h.Kernel)}
	if h.Container != "" {
		parts = append(parts, "in a container ("+string(h.Container)+")")
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}
