// Package profiles tests profiles, the settings of one workspace, and zuno allow.
package profiles
