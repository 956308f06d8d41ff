//go:build !darwin

package layout

const onMac = false
