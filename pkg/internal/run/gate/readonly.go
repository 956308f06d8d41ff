package gate

import (
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

// alwaysReaders have no option or operand that writes a file or runs a program.
const alwaysReaders = ": true false echo pwd cd exit sleep type which whereis whoami id groups uname arch nproc uptime tty locale printenv " +
	"ls cat tac head tail wc nl cut tr paste join comm cmp diff fold fmt expand unexpand column rev seq expr od hexdump strings " +
	"grep egrep fgrep jq stat du df free ps pgrep basename dirname realpath readlink getconf " +
	"cksum md5sum sha1sum sha256sum sha512sum b2sum"

// onlyReads reports whether the whole command is known to change nothing.
func (j *judgement) onlyReads() bool {
	return j.doubt == "" && !j.sideEffects && !slices.ContainsFunc(j.calls, func(c call) bool {
		isReader := reads
		if c.syntax != Sh {
			isReader = readsOnWindows
		}
		if c.disguised || strings.ContainsAny(c.args[0].text, `/\`) && !inProgramDir(c) || !c.transparent && !isReader(c.program(), c.args[1:]) {
			return true
		}
		return j.lookPath(c, func(dir string) bool { return !path.IsAbs(dir) || paths.Within(dir, j.Workspace) }) != ""
	})
}

// mayHideOption reports whether an argument could turn out to be an option.
func mayHideOption(args []field) bool {
	return slices.ContainsFunc(args, func(f field) bool {
		return f.computed || !known(f.text) || f.pattern != "" && strings.IndexAny(f.pattern, "*?[-!@+") == 0
	})
}

func reads(program string, args []field) bool {
	if among(program, alwaysReaders) {
		return true
	}
	if mayHideOption(args) {
		return false
	}
	a := scanAll(args, "")
	hasWord := func(list string) bool {
		return slices.ContainsFunc(args, func(f field) bool { return among(f.text, list) })
	}
	hasOption := func(names string) bool { // even after a "--", which may be a value
		return slices.ContainsFunc(args, func(f field) bool { return scanAll([]field{f}, "").has(names) })
	}
	switch program {
	case "test", "[", "printf":
		return !hasOption("-v") // it evaluates a subscript
	case "set":
		return a.only("-e -u -x -o") && (len(a.operands) == 0 || joined(a.operands) == "pipefail")
	case "find":
		return !hasWord("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls")
	case "sort":
		return !hasOption("-o --output --compress-program -T --temporary-directory")
	case "uniq", "xxd": // a second operand is the output
		return len(a.operands) == 0 || len(a.operands) == 1 && a.operands[0].pattern == ""
	case "base64":
		return !hasOption("-o --output")
	case "rg":
		return !hasOption("--pre --hostname-bin -z --search-zip")
	case "fd", "fdfind":
		return !hasOption("-x -X --exec --exec-batch")
	case "tree":
		return !hasOption("-o -R")
	case "file":
		return !hasOption("-C --compile")
	case "date":
		return !hasOption("-s --set") && (len(a.operands) == 0 || len(a.operands) == 1 && strings.HasPrefix(a.operand(0), "+"))
	case "hostname":
		return len(args) == 0
	case "sed":
		return a.only("-n -E -r -s -z") && isPrintingSed(a.operand(0))
	case "git":
		g := parseGit(args)
		return g.reads() && !g.escapes()
	case "go":
		return joined(args) == "version"
	default:
		return false
	}
}

// isPrintingSed accepts line ranges with p, d or q, and one plain substitution.
// Other scripts can write files with w and run programs with e.
func isPrintingSed(script string) bool {
	if strings.Trim(script, "0123456789,$;pdq= ") == "" {
		return true
	}
	parts := strings.Split(script, "/")
	return len(parts) == 4 && parts[0] == "s" && strings.Trim(parts[3], "gip0123456789") == "" && !strings.ContainsAny(script, "\\[\n")
}
