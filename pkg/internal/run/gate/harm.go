package gate

import (
	"fmt"
	"slices"
	"strings"
)

func (r *reader) refuse(format string, args ...any) {
	if r.catastrophe == "" {
		r.catastrophe = fmt.Sprintf(format, args...)
	}
}

func (r *reader) destroys(program string, args []field) {
	if r.destruction == "" {
		r.destruction = strings.TrimSpace(program + " " + joined(args))
	}
}

func (r *reader) wipes(program, verb string, how reach, targets ...field) {
	for _, target := range targets {
		if what := r.vital(target, how); what != "" {
			r.refuse("%s would %s %s", program, verb, what)
		}
	}
}

func (r *reader) writes(program string, targets ...field) {
	for _, target := range targets {
		if r.isDisk(target) {
			r.refuse("%s would write to the block device %s", program, show(target.text))
		}
	}
}

// harm notes what a program would destroy.
func (r *reader) harm(program string, args []field) {
	switch program {
	case "rm", "srm", "grm":
		a, how := scanAll(args, ""), filesOnly
		if a.has("-r -R --recursive") || slices.ContainsFunc(args, func(f field) bool { return f.text == unknown }) {
			how = wholeTree
		}
		r.wipes(program, "wipe", how, a.operands...)
	case "shred", "truncate":
		a := scanAll(args, "-n -s -r --iterations --size --reference --random-source")
		r.wipes(program, "wipe", filesOnly, a.operands...)
		r.writes(program, a.operands...)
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
		a := scanAll(args, "")
		if onlyInspectsDisk(program, a) {
			return
		}
		r.writes(program, a.operands...)
	default:
		r.harmByAccident(program, args)
		return
	}
	r.destroys(program, args)
}

// harmByAccident covers the programs that are catastrophic or else ordinary.
func (r *reader) harmByAccident(program string, args []field) {
	switch program {
	case "mv", "cp", "install", "ddrescue":
		a := scanAll(args, "-t --target-directory -S --suffix")
		sources := a.operands
		if last := len(sources) - 1; last > 0 && !a.has("-t --target-directory") {
			if sources = sources[:last]; program == "ddrescue" {
				last = 1
			}
			r.writes(program, a.operands[last])
		}
		if program == "mv" {
			r.wipes(program, "move away", wholeTree, sources...)
		}
	case "tee", "sponge":
		r.writes(program, scanAll(args, "").operands...)
	case "curl", "wget":
		if file, ok := scanAll(args, "-o --output -O --output-document").value("-o --output -O --output-document"); ok {
			r.writes(program, file)
		}
	case "chmod", "chown", "chgrp", "setfacl", "chattr":
		if a := scanAll(args, ""); a.has("-R --recursive") {
			operands := a.operands
			if program == "chown" || program == "chgrp" { // the owner may be called bin
				operands = operands[min(1, max(len(operands)-1, 0)):]
			}
			r.wipes(program, "change every file in", systemTree, operands...)
		}
	case "diskutil":
		if slices.ContainsFunc(args[:min(len(args), 3)], func(f field) bool { // the verb may follow quiet and apfs
			verb := strings.ToLower(f.text)
			return strings.HasPrefix(verb, "erase") || among(verb, "zerodisk randomdisk secureerase partitiondisk reformat deletecontainer deletevolume")
		}) {
			r.refuse("diskutil would erase a disk")
		}
	default:
		formats := among(program, "mkfs mke2fs mkdosfs mkntfs newfs") || strings.HasPrefix(program, "mkfs.") || strings.HasPrefix(program, "newfs_")
		if formats && !among(joined(args), "--help -h --version -V") {
			r.refuse("%s would format a file system", show(program))
		}
	}
}

func (r *reader) dd(program string, args []field) (overwrites bool) {
	for _, arg := range args {
		if file, ok := arg.after("of="); ok && !among(file.text, "/dev/null /dev/stdout") {
			r.writes(program, file)
			overwrites = true
		}
	}
	return overwrites
}

func (r *reader) rsync(args []field) (deletes bool) {
	a := scanAll(args, "-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from")
	last := len(a.operands) - 1
	if last < 1 || a.has("-n --dry-run") {
		return false
	}
	sources, destination := a.operands[:last], a.operands[last]
	if a.has("--remove-source-files") {
		r.wipes("rsync", "move away", wholeTree, sources...)
		deletes = true
	}
	if !slices.ContainsFunc(a.options, func(o option) bool { return o.name == "--del" || strings.HasPrefix(o.name, "--delete") }) {
		return deletes
	}
	// Without a final slash, a source becomes a directory below the destination.
	if slices.ContainsFunc(sources, func(f field) bool { return strings.HasSuffix(f.text, "/") || strings.HasSuffix(f.text, ".") }) {
		r.wipes("rsync --delete", "wipe", wholeTree, destination)
	}
	return true
}

func onlyInspectsDisk(program string, a arguments) bool {
	switch program {
	case "wipefs":
		return !a.has("-a --all -o --offset") || a.has("-n --no-act")
	case "badblocks":
		return !a.has("-w")
	case "cryptsetup":
		return !among(a.operand(0), "luksFormat luksErase erase reencrypt")
	case "parted":
		return a.has("-l --list") || len(a.operands) > 0 && among(a.operand(len(a.operands)-1), "print free") &&
			!slices.ContainsFunc(a.operands, func(f field) bool { return among(f.text, "mklabel mktable mkpart rm resizepart") })
	case "sgdisk":
		return a.only("-p --print -v --verify -i --info")
	case "fdisk", "sfdisk", "gdisk":
		return a.has("-l --list -d --dump -J --json")
	default:
		return false
	}
}

// find reads a call of find. With a test that picks files by name, age or the
// like, it takes only some of a tree.
func (r *reader) find(args []field) string {
	for len(args) > 0 && among(args[0].text, "-H -L -P -E -x -O1 -O2 -O3 --") {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(f field) bool { return isOption(f.text) || among(f.text, "( !") })
	if count < 0 {
		count = len(args)
	}
	roots, picks := args[:count], false
	if count == 0 {
		roots = []field{{text: "."}}
	}
	found := func() (items []field) {
		if picks || !r.afford(len(joined(roots))+stepCost) {
			picks = true
			return []field{unknownField()}
		}
		for _, root := range roots {
			items = append(items, listed(root.text+"/*"))
		}
		return items
	}
	for i := count; i < len(args); i++ {
		switch text := args[i].text; text {
		case "-delete":
			r.wipes("find -delete", "wipe", wholeTree, found()...)
			r.destroys("find", args)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i++; i < len(args) && args[i].text != ";" && (args[i].text != "+" || args[i-1].text != "{}"); {
				i++
			}
			r.runForEach(args[start:i], "{}", found())
			picks = picks || text == "-ok"
		case "-type":
			i++
			picks = picks || i < len(args) && !strings.ContainsAny(args[i].text, "fd")
		case "-maxdepth", "-mindepth":
			i++
		case "-name", "-iname", "-path":
			negated := i > 0 && among(args[i-1].text, "! -not")
			i++
			picks = picks || i < len(args) && args[i].text != "*" && !negated
		default:
			picks = picks || !among(text, "-depth -xdev -mount -follow -noleaf -print -print0 -ls -true -a -and ! -not ( )")
		}
	}
	return strings.Join(texts(found()), "\n") + "\n"
}
