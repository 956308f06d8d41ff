package gate

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// harm notes what a program would destroy.
func (r *reader) harm(program string, args []argv.Field) {
	switch program {
	case "rm", "srm", "grm":
		a, how := argv.Scan(args, ""), trace.FilesOnly
		if a.Has("-r -R --recursive") || slices.ContainsFunc(args, func(f argv.Field) bool { return f.Text == argv.Unknown }) {
			how = trace.WholeTree
		}
		r.CheckWipe(program, "wipe", how, a.Operands...)
	case "shred", "truncate":
		a := argv.Scan(args, "-n -s -r --iterations --size --reference --random-source")
		r.CheckWipe(program, "wipe", trace.FilesOnly, a.Operands...)
		r.CheckWrite(program, a.Operands...)
	case "unlink":
	case "dd", "dcfldd":
		if !r.dd(program, args) {
			return
		}
	case "rsync":
		if !r.rsync(args) {
			return
		}
	case "git":
		if !parseGit(args).destructive() {
			return
		}
	case "wipefs", "blkdiscard", "mkswap", "fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted", "cryptsetup", "badblocks", "pvcreate":
		a := argv.Scan(args, "")
		if onlyInspectsDisk(program, a) {
			return
		}
		r.CheckWrite(program, a.Operands...)
	default:
		r.criticalHarm(program, args)
		return
	}
	r.MarkDestructive(program, args)
}

// criticalHarm covers the programs that are catastrophic or else ordinary.
func (r *reader) criticalHarm(program string, args []argv.Field) {
	switch program {
	case "mv", "cp", "install", "ddrescue":
		a := argv.Scan(args, "-t --target-directory -S --suffix")
		sources := a.Operands
		if last := len(sources) - 1; last > 0 && !a.Has("-t --target-directory") {
			if sources = sources[:last]; program == "ddrescue" {
				last = 1
			}
			r.CheckWrite(program, a.Operands[last])
		}
		if program == "mv" {
			r.CheckWipe(program, "move away", trace.WholeTree, sources...)
		}
	case "tee", "sponge":
		r.CheckWrite(program, argv.Scan(args, "").Operands...)
	case "curl", "wget":
		if file, ok := argv.Scan(args, "-o --output -O --output-document").Value("-o --output -O --output-document"); ok {
			r.CheckWrite(program, file)
		}
	case "chmod", "chown", "chgrp", "setfacl", "chattr":
		if a := argv.Scan(args, ""); a.Has("-R --recursive") {
			operands := a.Operands
			if program == "chown" || program == "chgrp" { // the owner may be called bin
				operands = operands[min(1, max(len(operands)-1, 0)):]
			}
			r.CheckWipe(program, "change every file in", trace.SystemTree, operands...)
		}
	case "diskutil":
		if slices.ContainsFunc(args[:min(len(args), 3)], func(f argv.Field) bool { // the verb may follow quiet and apfs
			verb := strings.ToLower(f.Text)
			return strings.HasPrefix(verb, "erase") || argv.OneOf(verb, "zerodisk randomdisk secureerase partitiondisk reformat deletecontainer deletevolume")
		}) {
			r.Refuse("diskutil would erase a disk")
		}
	default:
		formats := argv.OneOf(program, "mkfs mke2fs mkdosfs mkntfs newfs") || strings.HasPrefix(program, "mkfs.") || strings.HasPrefix(program, "newfs_")
		if formats && !argv.OneOf(argv.Joined(args), "--help -h --version -V") {
			r.Refuse("%s would format a file system", argv.Quote(program))
		}
	}
}

func (r *reader) dd(program string, args []argv.Field) (overwrites bool) {
	for _, arg := range args {
		if file, ok := arg.After("of="); ok && !argv.OneOf(file.Text, "/dev/null /dev/stdout") {
			r.CheckWrite(program, file)
			overwrites = true
		}
	}
	return overwrites
}

func (r *reader) rsync(args []argv.Field) (deletes bool) {
	a := argv.Scan(args, "-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from")
	last := len(a.Operands) - 1
	if last < 1 || a.Has("-n --dry-run") {
		return false
	}
	sources, destination := a.Operands[:last], a.Operands[last]
	if a.Has("--remove-source-files") {
		r.CheckWipe("rsync", "move away", trace.WholeTree, sources...)
		deletes = true
	}
	if !slices.ContainsFunc(a.Options, func(o argv.Option) bool { return o.Name == "--del" || strings.HasPrefix(o.Name, "--delete") }) {
		return deletes
	}
	// Without a final slash, a source becomes a directory below the destination.
	if slices.ContainsFunc(sources, func(f argv.Field) bool { return strings.HasSuffix(f.Text, "/") || strings.HasSuffix(f.Text, ".") }) {
		r.CheckWipe("rsync --delete", "wipe", trace.WholeTree, destination)
	}
	return true
}

func onlyInspectsDisk(program string, a argv.Arguments) bool {
	switch program {
	case "wipefs":
		return !a.Has("-a --all -o --offset") || a.Has("-n --no-act")
	case "badblocks":
		return !a.Has("-w")
	case "cryptsetup":
		return !argv.OneOf(a.Operand(0), "luksFormat luksErase erase reencrypt")
	case "parted":
		return a.Has("-l --list") || len(a.Operands) > 0 && argv.OneOf(a.Operand(len(a.Operands)-1), "print free") &&
			!slices.ContainsFunc(a.Operands, func(f argv.Field) bool { return argv.OneOf(f.Text, "mklabel mktable mkpart rm resizepart") })
	case "sgdisk":
		return a.Only("-p --print -v --verify -i --info")
	case "fdisk", "sfdisk", "gdisk":
		return a.Has("-l --list -d --dump -J --json")
	default:
		return false
	}
}
