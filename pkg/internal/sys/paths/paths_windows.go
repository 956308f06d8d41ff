package paths

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// ManagedDir holds the administrator's config file. It asks the system, since
// any user can set the ProgramData variable.
func ManagedDir() string {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		dir = `C:\ProgramData`
	}
	return dir + `\zuno`
}

// AccountHome is "": Windows has only the profile directory, which [Home] finds.
func AccountHome() string { return "" }

// HomeOf is "": nothing here reads ~name.
func HomeOf(string) string { return "" }

// Mine is true for every file, since a FileInfo names no owner here. See [Foreign].
func Mine(os.FileInfo) bool { return true }

// RootOwned is false for every file.
func RootOwned(os.FileInfo) bool { return false }

// Foreign reports whether the file at path belongs to neither this user nor the
// administrators. If file describes a link or a junction, its own owner counts.
func Foreign(path string, file os.FileInfo) bool {
	flags := uint32(windows.FILE_FLAG_BACKUP_SEMANTICS)
	if file.Mode()&(os.ModeSymlink|os.ModeIrregular) != 0 {
		flags |= windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return true
	}
	const sharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.READ_CONTROL, sharing, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return true
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	descriptor, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil { // some file systems keep no owners
		return !errors.Is(err, windows.ERROR_NOT_SUPPORTED) && !errors.Is(err, windows.ERROR_INVALID_FUNCTION)
	}
	owner, _, err := descriptor.Owner()
	return err != nil || owner != nil && isOtherUser(owner)
}

// isOtherUser is false for Everyone, who owns all that is on a FAT volume.
func isOtherUser(owner *windows.SID) bool {
	if owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) || owner.IsWellKnown(windows.WinLocalSystemSid) || owner.IsWellKnown(windows.WinWorldSid) {
		return false
	}
	own, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err != nil || !owner.Equals(own.User.Sid)
}
