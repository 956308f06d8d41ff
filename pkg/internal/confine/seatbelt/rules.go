package seatbelt

import "strconv"

// base is what every command may do. The second denial names operations that
// the default is not known to cover.
//
// Each Mach service is a way out of the sandbox, so few are listed. Among those
// left out are the Keychain (SecurityServer), Launch Services, the pasteboard,
// and preferences. Apple's git needs dirhelper, and Python's process pools
// kern.sysv. Of kern.proc, nothing is listed that enumerates processes.
// The two ioctls are FIOASYNC and FIONBIO, which fcntl issues.
const base = `(version 1)
(deny default)
(deny process-info* file-link file-clone file-ioctl)
(allow process-fork process-exec file-read* file-map-executable)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow ipc-posix-sem pseudo-tty)
(allow system-socket (socket-domain AF_UNIX))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max")
  (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "kern.sysv.")
  (sysctl-name-prefix "sysctl.proc_")
  (sysctl-name "kern.argmax")
  (sysctl-name "kern.boottime")
  (sysctl-name "kern.hostname")
  (sysctl-name "kern.ipc.somaxconn")
  (sysctl-name "kern.ngroups")
  (sysctl-name "kern.secure_kernel")
  (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version")
  (sysctl-name "vm.loadavg"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow file-ioctl (subpath "/dev") (ioctl-command 2147772029) (ioctl-command 2147772030))
(allow file-write-data ` + usualDevices + `)
(allow file-write* ` + ownTerminals + `)
`

// ownTerminals are those that the sandbox itself opened.
const ownTerminals = `(require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty"))`

// usualDevices leave out the user's other terminals, and the disks. Opening one
// under /dev/fd only duplicates a descriptor.
const usualDevices = `(require-any
      (literal "/dev") (subpath "/dev/fd") (literal "/dev/null") (literal "/dev/zero")
      (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/tty") (literal "/dev/ptmx")
      ` + ownTerminals + `)`

// network is the host's IP network, its resolver, and the checking of certificates.
const network = `(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain AF_ROUTE)
  (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow sysctl-read (sysctl-name-prefix "net.routetable."))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd.agent"))
`

// proxied is a way to one port, and no other: the resolver and the service that
// checks certificates would each carry data out for a command.
func proxied(port uint16) string {
	return `(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6))
(allow network-outbound (remote ip "localhost:` + strconv.Itoa(int(port)) + `"))
`
}

// hardening refuses typing into a terminal, and two fcntls that change a file
// through a read-only descriptor. TIOCSTI is given in decimal: macOS 13 and 14
// do not know the name, and would reject the whole profile.
const hardening = `(deny file-ioctl (ioctl-command 2147578994))
(deny system-fcntl (fcntl-command 80 110))
(deny mach-lookup (xpc-service-name-prefix ""))
`
