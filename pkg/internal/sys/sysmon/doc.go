// Package sysmon keeps the Go runtime's monitor thread out of a start's way. While a
// program is busy, that thread wakes every 70 µs, and takes the processor from the work.
package sysmon
