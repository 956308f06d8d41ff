package secret

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestAStandInHasTheValuesShapeAndNoMore(t *testing.T) {
	pick := rand.New(rand.NewPCG(1, 2)).IntN
	for value, shape := range map[string]string{
		"ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6":          `^ghp_[A-Za-z0-9]{36}$`,
		"sk-ant-" + "api03-aB3dE6gH9jK2mN5pQ8sT1vW4yZ7b_C0eF3hJ": `^sk-ant-api03-[A-Za-z0-9]{28}_[A-Za-z0-9]{7}$`,
		"tvly-aB3dE6gH9jK2mN5pQ8sT1vW4":                          `^tvly-[A-Za-z0-9]{24}$`,
		"AKIA" + "Z7Q2W9E4R6T8Y1U3":                              `^AKIA[A-Z0-9]{16}$`,
		"550e8400-e29b-41d4-a716-446655440000":                   `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		"correct-horse-battery-staple-forever":                   `^[a-z0-9]{7}-[a-z0-9]{5}-[a-z0-9]{7}-[a-z0-9]{6}-[a-z0-9]{7}$`,
		"me:p@$$w/rd+é!":                                         `^[A-Za-z0-9]{2}:[A-Za-z0-9]{12}$`,
		"--..==::":                                               `^[A-Za-z0-9]{8}$`,
	} {
		first, second := StandIn(value, pick), StandIn(value, pick)
		if !regexp.MustCompile(shape).MatchString(first) || first == value || first == second {
			t.Errorf("%q has the stand-ins %q and %q, want two like %s", value, first, second, shape)
		}
		for at := publicPrefix(value); at+6 <= len(value); at++ {
			if first[at:at+6] == value[at:at+6] {
				t.Errorf("%q shows part of %q", first, value)
			}
		}
	}
	if length := publicPrefix("correct-horse-battery-staple-forever"); length != 0 {
		t.Errorf("a passphrase shows its first %d bytes", length)
	}
}
