// Package seatbelt confines commands on macOS, through /usr/bin/sandbox-exec.
//
// [Compile] is a pure function from a layout to a profile, so it is tested on
// every platform. In a profile every grant comes before every denial, and a
// denial spells out its own exceptions, so the order of rules decides nothing.
package seatbelt

import (
	"path"
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Own is what Zuno itself needs in a sandbox.
type Own struct {
	// Scratch is closed to commands, but for its [Own.Temp].
	Scratch string
	// Helper is zuno-shell, which becomes each command.
	Helper string
	// ProxyPort is on the host's loopback, if the policy has domains.
	ProxyPort uint16
}

// Temp is the commands' private temporary directory.
func (o Own) Temp() string { return o.Scratch + "/tmp" }

// The operations that see a file's content, and those that change a file. A
// wildcard does not overrule a rule for one of its members, so each member that
// is ever granted is named.
const (
	reading = "file-read-data file-read-xattr file-map-executable process-exec"
	writing = "file-write* file-write-data file-link"
)

// maxPath is the longest string that the profile compiler is known to take.
const maxPath = 1023

// Supports returns why Seatbelt cannot express p, or nil.
func Supports(p policy.Policy) error {
	if len(p.Secrets) > 0 {
		return policy.Errorf(policy.UnsupportedPolicy, "secrets are not supported on macOS").
			Hint("drop --secret; --pass-env with --allow-domain gives the command the value itself")
	}
	if p.Network != policy.NetworkLoopback && len(p.HostPorts)+len(p.PublishPorts) == 0 {
		return nil
	}
	return policy.Errorf(policy.UnsupportedPolicy, "macOS has no private loopback, which --network loopback and ports need").
		Hint("use --allow-domain or --network allow, without --publish and --host-port")
}

// Compile makes the profile for p, laid out as l.
func Compile(p policy.Policy, l *layout.Layout, own Own) (Profile, error) {
	if err := Supports(p); err != nil {
		return Profile{}, err
	}
	c := compiler{layout: l, own: own, kept: []string{own.Temp()}}
	for _, m := range l.Mounts {
		if m.Exempt && m.Kind == mount.Writable {
			c.kept = append(c.kept, m.Target)
		}
	}
	c.writable = append(c.targets(mount.Writable), own.Temp())
	if slices.Contains(append(c.targets(mount.Readable), c.writable...), layout.DataVolume) {
		return Profile{}, policy.Errorf(policy.UnsupportedPolicy, "%s is a second way to every hidden file", layout.DataVolume).Hint("name a narrower directory")
	}
	c.text.WriteString(base)
	if p.Proxied() {
		c.text.WriteString(proxied(own.ProxyPort))
	} else if p.Network == policy.NetworkAllow {
		c.text.WriteString(network)
	}
	c.grant()
	c.text.WriteString(hardening)
	c.closeHostDirectories()
	c.protect()
	c.hide()
	for _, value := range c.values {
		if len(value) > maxPath {
			return Profile{}, policy.Errorf(policy.UnsupportedPolicy, "Seatbelt takes no path over %d bytes: %.80s...", maxPath, value).Hint("use a shorter one")
		}
	}
	return c.profile(), nil
}

type compiler struct {
	writer
	layout *layout.Layout
	own    Own
	// kept are the temporary directory and the cache, which lie in closed places.
	kept     []string
	writable []string
}

func (c *compiler) grant() {
	c.rule("allow file-write* file-link file-clone file-ioctl", c.trees(c.writable)...)
	c.rule("allow file-write-data", c.trees(c.targets(mount.Device))...)
	for _, socket := range c.targets(mount.Socket) {
		c.rule("allow network-outbound", "(remote unix-socket "+c.filter("path-literal", socket)+")")
	}
}

// closeHostDirectories leaves metadata readable, which realpath needs on its way
// to a workspace below.
func (c *compiler) closeHostDirectories() {
	c.rule("deny file-read-data", except(`(subpath "/dev")`, append(c.trees(c.targets(mount.Device)), usualDevices)))
	visible := slices.Concat(c.writable, c.targets(mount.Readable), c.targets(mount.Socket), []string{c.own.Helper})
	for _, dir := range append(c.closed(), c.own.Scratch) {
		c.rule("deny "+reading, except(c.filter("subpath", dir), c.trees(within(visible, dir))))
		c.rule("deny "+writing, except(c.filter("subpath", dir), c.trees(within(c.writable, dir))))
	}
}

// closed are the directories that Linux would replace. Here the home is not writable.
func (c *compiler) closed() []string {
	return slices.Concat(c.targets(mount.Temporary), c.targets(mount.Private), c.targets(mount.Home))
}

func (c *compiler) protect() {
	l := c.layout
	// A listed socket must not be swapped for another.
	protected := slices.Concat(c.targets(mount.Protected), c.targets(mount.Socket))
	for _, link := range l.Links {
		protected = append(protected, link.Path)
	}
	var whole []string
	for _, path := range protected {
		// An agent's worktrees stay writable among its settings.
		if free := within(c.kept, path); len(free) > 0 && l.IsWritable(path) {
			c.rule("deny "+writing, except(c.filter("subpath", path), c.trees(free)))
		} else {
			whole = append(whole, path)
		}
	}
	c.rule("deny "+writing, c.trees(whole)...)

	// Rules go by path, so a rename above a file would take it out of its rule.
	var pinned []string
	for _, anchor := range slices.Concat(protected, c.targets(mount.Hidden), c.targets(mount.Made), c.closed(), []string{c.own.Scratch}) {
		pinned = append(pinned, ancestors(anchor)...)
	}
	pinned = slices.DeleteFunc(pinned, func(dir string) bool { return !holds(c.writable, dir) })
	c.rule("deny file-write-unlink file-write-create", c.each("literal", append(pinned, c.writable...))...)
}

func (c *compiler) hide() {
	var plain []string
	readable := c.targets(mount.Readable)
	for _, secret := range c.targets(mount.Hidden) {
		kept := within(c.kept, secret)
		shown := slices.Concat(kept, within(readable, secret))
		if len(shown) == 0 {
			plain = append(plain, secret)
			continue
		}
		// The directories on the way can be examined, but not listed.
		var way []string
		for _, file := range shown {
			way = append(way, within(ancestors(file), secret)...)
		}
		tree := c.filter("subpath", secret)
		c.rule("deny file-read*", except(tree, append(c.trees(shown), c.each("literal", way)...)))
		c.rule("deny "+reading, except(tree, c.trees(shown)))
		c.rule("deny file-clone "+writing, except(tree, c.trees(kept)))
	}
	c.rule("deny file-read* file-clone "+reading+" "+writing, c.trees(plain)...)
	// Seatbelt cannot show other content, so the original is closed.
	c.rule("deny file-read* file-clone "+reading+" "+writing, c.trees(c.targets(mount.Made))...)
}

func (c *compiler) targets(kind mount.Kind) (targets []string) {
	for m := range c.layout.OfKind(kind) {
		targets = append(targets, m.Target)
	}
	return targets
}

// within returns those of list that are dir or lie below it.
func within(list []string, dir string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(path string) bool { return !paths.Within(path, dir) })
}

func holds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(path, dir) })
}

func ancestors(file string) (dirs []string) {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
