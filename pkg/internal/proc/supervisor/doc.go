// Package supervisor starts commands on request, reaps them, relays signals to
// them and ends their process trees. It is the far end of package wire, in both
// a sandbox's PID 1 and zuno-guard.
package supervisor
