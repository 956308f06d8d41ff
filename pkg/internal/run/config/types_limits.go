package config

import (
	"math"
	"strconv"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// size is a number of bytes of memory.
type size func(*Config) *int64

func (size) Kind() Kind                     { return KindSize }
func (size) Choices() []string              { return nil }
func (field size) store(c *Config, v Value) { *field(c) = v.Number }

func (size) Parse(text string, from Origin) (Value, error) {
	digits, shift := strings.ToUpper(text), 0
	for i, unit := range policy.SizeUnits {
		if rest, found := strings.CutSuffix(digits, string(unit)); found {
			digits, shift = rest, 10*(i+1)
			break
		}
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || n >= math.MaxInt64>>shift || (n != 0 && n<<shift < policy.MinMemory) {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a whole number with K, M, G or T, such as 512M or 2G, and at least %s", policy.FormatSize(policy.MinMemory))
	}
	return Value{Number: int64(n << shift)}, nil
}

// count is a number of processes.
type count func(*Config) *int64

func (count) Kind() Kind                     { return KindCount }
func (count) Choices() []string              { return nil }
func (field count) store(c *Config, v Value) { *field(c) = v.Number }

func (count) Parse(text string, from Origin) (Value, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil || n > policy.MaxPIDs {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a whole number up to %d, such as 256", policy.MaxPIDs)
	}
	return Value{Number: int64(n)}, nil
}
