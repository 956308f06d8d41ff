package httpapi

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"

	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const (
	filesPrefix = "/v1/files/"
	filesPath   = filesPrefix + "PATH"
)

// file takes a request's path through the policy, the rules and the audit log.
func (a *api) file(r *http.Request, tool string, access gate.FileAccess) (view.File, error) {
	path, query := strings.TrimPrefix(r.URL.Path, filesPrefix), r.URL.Query()
	agent := query.Get("agent")
	// The rest of a name with a bare "?" in it must not be dropped.
	if query.Del("agent"); len(query) > 0 || agent == "" && (r.URL.RawQuery != "" || r.URL.ForceQuery) {
		return view.File{}, policy.Errorf(invalidRequest, "the query %s is not agent=NAME", flags.Quote(r.URL.RawQuery)).Hint("in a file's name, write ? as %%3F")
	}
	if strings.HasSuffix(r.URL.Path, "/") {
		return view.File{}, policy.Errorf(policy.InvalidPath, "%s names a directory", flags.Quote(r.URL.Path)).Hint("give a file's path; run ls or tar for a directory")
	}
	if err := checkAgent(a.runner.Settings(), agent); err != nil {
		return view.File{}, err
	}
	return a.runner.File(r.Context(), runner.FileRequest{Tool: tool, Access: access, Path: path, Agent: agent})
}

// getFile sends the bytes that a command would see, which are not redacted.
func (a *api) getFile(w http.ResponseWriter, r *http.Request) error {
	file, err := a.file(r, tools.Read, gate.FileRead)
	if err != nil {
		return err
	}
	content, size, err := file.Open()
	if err != nil {
		return fileFailure(err)
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	if _, err := io.CopyN(w, content, size); err != nil {
		panic(http.ErrAbortHandler) // the file has shrunk, or the client has left
	}
	return nil
}

// putFile replaces a file in one step, once all of the body has arrived.
func (a *api) putFile(w http.ResponseWriter, r *http.Request) error {
	tooLarge := policy.Errorf(bodyTooLarge, "the file is over %s", policy.FormatSize(maxFile)).Hint("send it in parts, and join them with cat")
	if r.ContentLength > maxFile {
		return tooLarge
	}
	if r.Header.Get("Content-Range") != "" || r.Header.Get("Content-Encoding") != "" {
		return policy.Errorf(invalidRequest, "a part of a file, or an encoded one, would be stored as if it were the file").Hint("send all of it, with no Content-Range or Content-Encoding")
	}
	file, err := a.file(r, tools.Write, gate.FileEdit)
	if err != nil {
		return err
	}
	body := &steadyBody{body: http.MaxBytesReader(nil, r.Body, maxFile), control: http.NewResponseController(w), patience: ioTimeout}
	err = file.Replace(body)
	switch _, overflowed := errors.AsType[*http.MaxBytesError](body.err); {
	case overflowed:
		return tooLarge
	case errors.Is(body.err, os.ErrDeadlineExceeded):
		return policy.Errorf(requestTimeout, "nothing arrived for %v, so the file is unchanged", ioTimeout).Hint("send it again")
	case body.err != nil:
		return policy.Errorf(invalidRequest, "the body is incomplete, so the file is unchanged: %v", body.err).Hint("send it again")
	case err != nil:
		return fileFailure(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// fileFailure tells the client's faults from the server's.
func fileFailure(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return recoded(err, notFound)
	case errors.Is(err, fs.ErrPermission):
		return recoded(err, policy.PermissionDenied)
	case errors.Is(err, safefile.ErrNotRegular), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return recoded(err, policy.InvalidPath)
	}
	return err
}
