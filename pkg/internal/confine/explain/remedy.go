package explain

import (
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// remedy is a denial's Remedy and Allow, made together so that they agree.
type remedy struct {
	text  string
	allow policy.Allowance
}

// advise is a remedy that no flag gives.
func advise(text string) remedy { return remedy{text: text} }

// offer ends with the flags, so that they are easy to copy.
func offer(lead string, allow policy.Allowance) remedy {
	return remedy{lead + " with " + shellparse.Join(allow.Args()), allow}
}

func allowWith(flag, value string) remedy {
	return offer("allow it", policy.Allowance{Flag: flag, Value: value})
}

// after puts a reason first.
func (r remedy) after(reason string) remedy { return remedy{reason + r.text, r.allow} }

func (r remedy) deny(operation, target string) policy.Denial {
	return policy.Denial{Operation: operation, Target: target, Remedy: r.text, Allow: r.allow}
}

func likely(denial policy.Denial) policy.Denial {
	denial.Likely = true
	return denial
}
