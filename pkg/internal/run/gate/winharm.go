package gate

import (
	"slices"
	"strings"
)

// isSwitch reports whether text is like /s, /s/q or /a:h, and not like /c/Users.
// Git's shell needs the slash doubled.
func isSwitch(text string) bool {
	rest, ok := strings.CutPrefix(text, "/")
	for name := range strings.SplitSeq(strings.TrimPrefix(rest, "/"), "/") {
		ok = ok && (len(name) == 1 && name != "*" && name != "." || len(name) > 1 && name[1] == ':')
	}
	return ok
}

// hasSwitch reports whether an argument has one of the names after a slash.
func hasSwitch(args []field, names string) bool {
	return slices.ContainsFunc(args, func(f field) bool {
		return strings.HasPrefix(f.text, "/") && slices.ContainsFunc(levels(strings.ToLower(f.text)), func(s string) bool { return among(s, names) })
	})
}

// isParameter reports whether text is, or abbreviates, one of a cmdlet's parameters.
func isParameter(text, names string) bool {
	name, value, _ := strings.Cut(strings.ToLower(text), ":")
	return isOption(name) && value != "$false" && slices.ContainsFunc(strings.Fields(names), func(full string) bool {
		return strings.HasPrefix(full, name) && (full != "-filter" || name != "-f") // which is more often -Force
	})
}

func hasParameter(args []field, names string) bool {
	return slices.ContainsFunc(args, func(f field) bool { return isParameter(f.text, names) })
}

// windowsOperands drops switches, parameters, and the values of the parameters in skipped.
func windowsOperands(args []field, skipped string) (operands []field) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case isSwitch(text):
		case !isOption(text):
			operands = append(operands, args[i])
		case isParameter(text, "-path -literalpath") && strings.Contains(text, ":"):
			_, value, _ := strings.Cut(text, ":")
			operands = append(operands, windowsField(value))
		case isParameter(text, skipped) && !strings.Contains(text, ":"):
			i++
		}
	}
	return operands
}

// harmOnWindows notes what a program would destroy, and reports whether it knows the program.
func (r *reader) harmOnWindows(program string, args []field, in input) bool {
	switch program {
	case "rd", "rmdir", "del", "erase", "remove-item":
		if r.syntax == Sh {
			return false
		}
		r.remove(program, args, in)
	case "robocopy":
		paths := slices.DeleteFunc(slices.Clone(args), func(f field) bool { return strings.LastIndexByte(f.text, '/') == 0 && driveOf(f.text) == "" })
		if len(paths) < 2 || hasSwitch(args, "l") || !hasSwitch(args, "mir purge mov move") {
			break
		}
		if r.destroys(program, args); hasSwitch(args, "mir purge") {
			r.wipes(program, "wipe", wholeTree, paths[1])
		}
		if hasSwitch(args, "mov move") {
			r.wipes(program, "move away", wholeTree, paths[0])
		}
	case "move", "move-item", "ren", "rename", "rename-item":
		if operands := windowsOperands(args, "-destination -newname"); len(operands) > 0 {
			r.wipes(program, "move away", wholeTree, operands[0])
		}
	case "copy", "copy-item", "xcopy":
		if operands := windowsOperands(args, ""); len(operands) > 1 {
			r.writes(program, operands[len(operands)-1])
		}
	case "set-content", "add-content", "out-file", "tee-object":
		r.writes(program, windowsOperands(args, "-value")...)
	case "clear-content":
		r.destroys(program, args)
	case "format":
		if slices.ContainsFunc(args, func(f field) bool { return hasDrive(f.text) && len(f.text) <= len(`C:\`) || r.isDisk(f) }) {
			r.refuse("format would format a file system")
		}
	case "diskpart", "format-volume", "clear-disk", "remove-partition":
		if joined(args) != "/?" && (program == "diskpart" || !hasParameter(args, "-whatif -?")) {
			r.refuse("%s can erase a disk", program)
		}
	default:
		return false
	}
	return true
}

// remove reads rd, del and Remove-Item.
func (r *reader) remove(program string, args []field, in input) {
	if program == "remove-item" && hasParameter(args, "-whatif") {
		return
	}
	r.destroys(program, args)
	if hasParameter(args, "-filter -include") && !slices.ContainsFunc(args, func(f field) bool { return among(f.text, "* *.*") }) {
		return // it takes only some of a tree
	}
	targets := windowsOperands(args, "-exclude -filter -include -erroraction")
	if program == "remove-item" && in.fed && r.afford(len(in.text)) {
		for item := range strings.SplitSeq(in.text, "\n") {
			targets = append(targets, listed(item))
		}
	}
	if hasParameter(args, "-recurse -rf -fr") || slices.ContainsFunc(args, func(f field) bool {
		return f.text == unknown || isSwitch(f.text) && hasSwitch([]field{f}, "s")
	}) {
		r.wipes(program, "wipe", wholeTree, targets...)
		return
	}
	for _, target := range targets {
		if among(program, "del erase") && target.text != "" { // given a directory, it takes the files
			target = windowsField(target.text + "/*")
		}
		r.wipes(program, "wipe", filesOnly, target)
	}
}

// windowsReaders have no option or operand that writes a file or runs a program.
const windowsReaders = "cd chdir dir echo type ver vol exit where findstr find fc tree whoami tasklist " +
	"get-childitem get-content get-item get-location set-location get-date get-process get-filehash pwd test-path resolve-path join-path " +
	"split-path select-string select-object where-object sort-object measure-object format-table format-list out-string out-null " +
	"write-output write-host convertfrom-json convertto-json"

func readsOnWindows(program string, args []field) bool {
	return among(program, windowsReaders) || among(program, "git go rg") && reads(program, args)
}
