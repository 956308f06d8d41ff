// Package home tests the private home: what it keeps out of sight, what it shows,
// and that nothing left in it can harm the host.
package home
