package winshell

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// harm notes what a program would destroy, and reports whether it knows the program.
func (r *Reader) harm(program string, args []argv.Field, in trace.Input) bool {
	switch program {
	case "rd", "rmdir", "del", "erase", "remove-item":
		if r.Syntax == trace.Sh {
			return false
		}
		r.remove(program, args, in)
	case "robocopy":
		paths := slices.DeleteFunc(slices.Clone(args), func(f argv.Field) bool { return strings.LastIndexByte(f.Text, '/') == 0 && driveOf(f.Text) == "" })
		if len(paths) < 2 || hasSwitch(args, "l") || !hasSwitch(args, "mir purge mov move") {
			break
		}
		if r.MarkDestructive(program, args); hasSwitch(args, "mir purge") {
			r.CheckWipe(program, "wipe", trace.WholeTree, paths[1])
		}
		if hasSwitch(args, "mov move") {
			r.CheckWipe(program, "move away", trace.WholeTree, paths[0])
		}
	case "move", "move-item", "ren", "rename", "rename-item":
		if operands := operandsOf(args, "-destination -newname"); len(operands) > 0 {
			r.CheckWipe(program, "move away", trace.WholeTree, operands[0])
		}
	case "copy", "copy-item", "xcopy":
		if operands := operandsOf(args, ""); len(operands) > 1 {
			r.CheckWrite(program, operands[len(operands)-1])
		}
	case "set-content", "add-content", "out-file", "tee-object":
		r.CheckWrite(program, operandsOf(args, "-value")...)
	case "clear-content":
		r.MarkDestructive(program, args)
	case "format":
		if slices.ContainsFunc(args, func(f argv.Field) bool { return HasDrive(f.Text) && len(f.Text) <= len(`C:\`) || r.IsDisk(f) }) {
			r.Refuse("format would format a file system")
		}
	case "diskpart", "format-volume", "clear-disk", "remove-partition":
		if argv.Joined(args) != "/?" && (program == "diskpart" || !hasParameter(args, "-whatif -?")) {
			r.Refuse("%s can erase a disk", program)
		}
	default:
		return false
	}
	return true
}

// remove reads rd, del and Remove-Item.
func (r *Reader) remove(program string, args []argv.Field, in trace.Input) {
	if program == "remove-item" && hasParameter(args, "-whatif") {
		return
	}
	r.MarkDestructive(program, args)
	if hasParameter(args, "-filter -include") && !slices.ContainsFunc(args, func(f argv.Field) bool { return argv.OneOf(f.Text, "* *.*") }) {
		return // it takes only some of a tree
	}
	targets := operandsOf(args, "-exclude -filter -include -erroraction")
	if program == "remove-item" && in.Fed && r.Spend(len(in.Text)) {
		for item := range strings.SplitSeq(in.Text, "\n") {
			targets = append(targets, argv.Printed(item))
		}
	}
	if hasParameter(args, "-recurse -rf -fr") || slices.ContainsFunc(args, func(f argv.Field) bool {
		return f.Text == argv.Unknown || isSwitch(f.Text) && hasSwitch([]argv.Field{f}, "s")
	}) {
		r.CheckWipe(program, "wipe", trace.WholeTree, targets...)
		return
	}
	for _, target := range targets {
		if argv.OneOf(program, "del erase") && target.Text != "" { // given a directory, it takes the files
			target = Arg(target.Text + "/*")
		}
		r.CheckWipe(program, "wipe", trace.FilesOnly, target)
	}
}

// windowsReaders have no option or operand that writes a file or runs a program.
const windowsReaders = "cd chdir dir echo type ver vol exit where findstr find fc tree whoami tasklist " +
	"get-childitem get-content get-item get-location set-location get-date get-process get-filehash pwd test-path resolve-path join-path " +
	"split-path select-string select-object where-object sort-object measure-object format-table format-list out-string out-null " +
	"write-output write-host convertfrom-json convertto-json"

// OnlyReads reports whether a command of cmd or PowerShell changes nothing, whatever its arguments.
func OnlyReads(program string) bool { return argv.OneOf(program, windowsReaders) }
