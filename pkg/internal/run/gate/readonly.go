package gate

import (
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
	"zuno/pkg/internal/sys/paths"
)

// alwaysReaders have no option or operand that writes a file or runs a program.
const alwaysReaders = ": true false echo pwd cd exit sleep type which whereis whoami id groups uname arch nproc uptime tty locale printenv " +
	"ls cat tac head tail wc nl cut tr paste join comm cmp diff fold fmt expand unexpand column rev seq expr od hexdump strings " +
	"grep egrep fgrep jq stat du df free ps pgrep basename dirname realpath readlink getconf " +
	"cksum md5sum sha1sum sha256sum sha512sum b2sum"

// onlyReads reports whether the whole command is known to change nothing.
func (j *judgement) onlyReads() bool {
	return j.Incomplete == "" && !j.SideEffects && !slices.ContainsFunc(j.Calls, func(c trace.Call) bool {
		isReader := reads
		if c.Syntax != Sh {
			isReader = readsOnWindows
		}
		if c.Shadowed || strings.ContainsAny(c.Args[0].Text, `/\`) && !inProgramDir(c) || !c.OnlyWraps && !isReader(c.Program, c.Args[1:]) {
			return true
		}
		return j.lookPath(c, func(dir string) bool { return !path.IsAbs(dir) || paths.Within(dir, j.Workspace) }) != ""
	})
}

// mayHideOption reports whether an argument could turn out to be an option.
func mayHideOption(args []argv.Field) bool {
	return slices.ContainsFunc(args, func(f argv.Field) bool {
		return f.Computed || !argv.Known(f.Text) || f.Pattern != "" && strings.IndexAny(f.Pattern, "*?[-!@+") == 0
	})
}

func reads(program string, args []argv.Field) bool {
	if argv.OneOf(program, alwaysReaders) {
		return true
	}
	if mayHideOption(args) {
		return false
	}
	a := argv.Scan(args, "")
	hasWord := func(list string) bool {
		return slices.ContainsFunc(args, func(f argv.Field) bool { return argv.OneOf(f.Text, list) })
	}
	hasOption := func(names string) bool { // even after a "--", which may be a value
		return slices.ContainsFunc(args, func(f argv.Field) bool { return argv.Scan([]argv.Field{f}, "").Has(names) })
	}
	switch program {
	case "test", "[", "printf":
		return !hasOption("-v") // it evaluates a subscript
	case "set":
		return a.Only("-e -u -x -o") && (len(a.Operands) == 0 || argv.Joined(a.Operands) == "pipefail")
	case "find":
		return !hasWord("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls")
	case "sort":
		return !hasOption("-o --output --compress-program -T --temporary-directory")
	case "uniq", "xxd": // a second operand is the output
		return len(a.Operands) == 0 || len(a.Operands) == 1 && a.Operands[0].Pattern == ""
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
		return !hasOption("-s --set") && (len(a.Operands) == 0 || len(a.Operands) == 1 && strings.HasPrefix(a.Operand(0), "+"))
	case "hostname":
		return len(args) == 0
	case "sed":
		return a.Only("-n -E -r -s -z") && isPrintingSed(a.Operand(0))
	case "git":
		g := parseGit(args)
		return g.reads() && !g.escapes()
	case "go":
		return argv.Joined(args) == "version"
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

func readsOnWindows(program string, args []argv.Field) bool {
	return winshell.OnlyReads(program) || argv.OneOf(program, "git go rg") && reads(program, args)
}
