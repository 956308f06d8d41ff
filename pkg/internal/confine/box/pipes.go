package box

import (
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/policy"
)

// lendNamedPipes gives the command each pipe that this process inherited and that
// an argument names, as a shell's <(COMMAND) does. It returns their numbers.
func (p *Prepared) lendNamedPipes(args []string) (numbers []int, err error) {
	if numbers, err = NamedPipes(args, len(p.streams.child)+len(p.extra)); err != nil {
		return nil, err
	}
	for _, number := range numbers {
		pipe, err := duplicate(number)
		if err != nil {
			return nil, err
		}
		p.streams.lent, p.extra = append(p.streams.lent, pipe), append(slices.Clip(p.extra), pipe)
	}
	return numbers, nil
}

// NamedPipes lists the inherited pipes that args name, from descriptor first on.
func NamedPipes(args []string, first int) ([]int, error) {
	numbers := slices.DeleteFunc(namedDescriptors(args), func(number int) bool { return number < first || !isInheritedPipe(number) })
	if first-3+len(numbers) > maxExtraFiles {
		return nil, policy.Errorf(policy.InvalidCommand, "the arguments name more than %d pipes", maxExtraFiles).Hint("put the command inside -c")
	}
	return numbers, nil
}

// namedDescriptors lists, in order, each N of a /dev/fd/N or /proc/self/fd/N. One
// may stand anywhere in an argument, as in --file=/dev/fd/63 or a script.
func namedDescriptors(args []string) (numbers []int) {
	for _, arg := range args {
		for _, prefix := range [...]string{"/dev/fd/", "/proc/self/fd/"} {
			for _, rest, found := strings.Cut(arg, prefix); found; _, rest, found = strings.Cut(rest, prefix) {
				digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
				if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
					numbers = append(numbers, int(number))
				}
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
