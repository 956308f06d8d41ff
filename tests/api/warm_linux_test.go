package api

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
	h "zuno/pkg/tests/internal/harness"
)

func bothBackends() []policy.Policy { return []policy.Policy{{}, {Backend: policy.BackendNative}} }

// A daemon holds a lock on a file for as long as it lives, which the host can test.
func daemon(name string) string {
	return "(setsid flock " + name + ` sh -c 'trap "" TERM; touch ` + name + ".up; exec sleep 600' &); until [ -e " + name + ".up ]; do sleep 0.01; done; "
}

func lives(t *testing.T, name string) bool {
	return onHost(t, "flock -n "+name+" true || echo held") != ""
}

func await(t *testing.T, path string) {
	onHost(t, "timeout 30 sh -c 'until [ -e "+path+" ]; do sleep 0.01; done'")
}

func TestCommandsShareStateButNotStreams(t *testing.T) {
	inWorld(t, func() {
		w := open(t, policy.Policy{})
		w.want("echo kept > /tmp/note; (until [ -e /tmp/go ]; do sleep 0.01; done; echo noise; touch /tmp/said) & "+daemon("a"), "")
		w.want("touch /tmp/go; until [ -e /tmp/said ]; do sleep 0.01; done; cat /tmp/note", "kept\n")
		c := shell(`printf %s "$ONLY$API_TOKEN" > /dev/stdout; cat /dev/stdin`)
		onHost(t, "echo input > $OUTSIDE/in")
		in, _ := os.Open(os.Getenv("OUTSIDE") + "/in")
		out, _ := os.Create(os.Getenv("OUTSIDE") + "/out")
		c.Env, c.Stdin, c.Stdout = []string{"ONLY=mine ", "API_TOKEN=x"}, in, out
		if result, err := w.Run(context.Background(), c); err != nil || result.ExitCode != 0 || onHost(t, "cat $OUTSIDE/out") != "mine input\n" {
			t.Errorf("got %+v, %v, %q", result, err, onHost(t, "cat $OUTSIDE/out"))
		}
		w.want(`echo "[$ONLY]"`, "[]\n")
		if before := lives(t, "a"); len(w.Close()) > 0 || !before || lives(t, "a") {
			t.Error("a daemon must live until Close, and no longer")
		}
		if _, err := w.Run(context.Background(), shell("true")); err == nil {
			t.Error("a closed sandbox ran a command")
		}
	})
}

func TestEndingOneTreeSparesTheOthers(t *testing.T) {
	inWorld(t, func() {
		for _, p := range bothBackends() {
			onHost(t, "rm -f *.up")
			w := open(t, p)
			w.want(daemon("earlier"), "")
			hide := "" // only a sandbox stops a command from shedding its tag
			if p.Confined() {
				hide = "prlimit --locks=unlimited sh -c "
			}
			results := make(chan sandbox.Result)
			run := func(ctx context.Context, name string, timeout time.Duration) {
				c := sandbox.Command{Args: append(strings.Fields(hide), daemon(name)+"sleep 600"), Timeout: timeout, Grace: 50 * time.Millisecond}
				if hide == "" {
					c.Args = shell(c.Args[0]).Args
				}
				result, _ := w.Run(ctx, c)
				results <- result
			}
			ctx, cancel := context.WithCancel(context.Background())
			go run(ctx, "cancelled", 0)
			await(t, "cancelled.up")
			go run(context.Background(), "timed", time.Second)
			if result := <-results; !result.TimedOut || result.ExitCode != 124 || lives(t, "timed") || !lives(t, "cancelled") {
				t.Errorf("%s: after the timeout: %+v", p.Backend, result)
			}
			cancel()
			if result := <-results; !result.Cancelled || lives(t, "cancelled") || !lives(t, "earlier") {
				t.Errorf("%s: after the cancellation: %+v", p.Backend, result)
			}
			w.Close()
		}
	})
}

func TestItKeepsUpWhenAPathAppearsOrIsReplaced(t *testing.T) {
	inWorld(t, func() {
		onHost(t, "echo x > secret.env; mkdir guarded")
		w := open(t, policy.Policy{HiddenPaths: []string{"secret.env"}, ProtectedPaths: []string{"guarded"}, ReadableRoots: []string{os.Getenv("HOME")}})
		const reveal = "echo " + h.Canary
		for _, c := range [][2]string{
			{"mkdir ~/.aws; " + reveal + " > ~/.aws/credentials", "cat ~/.aws/credentials; ls ~/.aws"},
			{reveal + " > new; mv new secret.env", "cat secret.env"},
			{"mkdir .agents", "touch .agents/x && " + reveal},
			{"rmdir guarded; mkdir guarded", "touch guarded/x && " + reveal},
			{"rm -r .git; git init -q", "touch .git/x && " + reveal},
			{"git init -q sub; git config -f .gitmodules submodule.s.path sub", "touch sub/.git/x && " + reveal},
		} {
			w.want("touch unrelated /tmp/old", "")
			onHost(t, c[0])
			output, result := w.sh(c[1] + "; ls /tmp")
			if strings.Contains(output, h.Canary) || !strings.Contains(output, "old") || strings.Contains(strings.Join(result.Warnings, ""), "rebuilt") {
				t.Errorf("after %s: %q, %+v", c[0], output, result)
			}
			if !strings.Contains(onHost(t, c[1]), h.Canary) {
				t.Errorf("the control of %s failed", c[1])
			}
		}
		w.want("mv /tmp/old /tmp/kept", "")
		onHost(t, "touch other ~/.bash_history ~/notes; git add other")
		w.want("ls /tmp", "kept\n")
	})
}

func TestACommandsOwnPathShowsAToolchainAndNothingElse(t *testing.T) {
	inWorld(t, func() {
		onHost(t, `cd; for dir in .nvm/versions/node/v22/bin other/bin; do mkdir -p $dir; echo "echo $dir" > $dir/tool; chmod +x $dir/tool; done`)
		home, w := os.Getenv("HOME"), open(t, policy.Policy{})
		for _, run := range []func(sandbox.Command) (sandbox.Result, error){
			func(c sandbox.Command) (sandbox.Result, error) { return w.Run(context.Background(), c) },
			func(c sandbox.Command) (sandbox.Result, error) {
				prepared, err := sandbox.Prepare(policy.Policy{}, c)
				if err != nil {
					return sandbox.Result{}, err
				}
				return prepared.Run(context.Background())
			},
		} {
			var output strings.Builder
			command := shell("tool")
			command.Env, command.Stdout = []string{"PATH=" + home + "/other/bin:" + home + "/.nvm/versions/node/v22/bin:/usr/bin:/bin"}, &output
			if result, err := run(command); err != nil || output.String() != ".nvm/versions/node/v22/bin\n" {
				t.Errorf("%q, %+v, %v", output.String(), result, err)
			}
		}
	})
}

func TestADeadSandboxFailsItsCommandsAndIsReplaced(t *testing.T) {
	inWorld(t, func() {
		w := open(t, policy.Policy{})
		failure := make(chan error)
		go func() {
			_, err := w.Run(context.Background(), shell("echo once >> runs; sleep 600"))
			failure <- err
		}()
		await(t, "runs")
		if err := syscall.Kill(supervisor(t), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		if err := <-failure; err == nil || policy.AsError(err).Code != policy.HelperFailed || !strings.Contains(err.Error(), "after the command had started") {
			t.Errorf("the running command got %v", err)
		}
		if output, result := w.sh("cat runs"); output != "once\n" || len(result.Warnings) != 1 {
			t.Errorf("the next command got %q, %+v", output, result)
		}
	})
}

func TestNoCommandCanStopOrReadTheSupervisor(t *testing.T) {
	inWorld(t, func() {
		w := open(t, policy.Policy{})
		w.want(`touch /tmp/same; exec 2>/dev/null
			for thread in $(ls /proc/1/task); do
				for signal in $(seq 64); do kill -$signal $thread; done
				prlimit --pid $thread --nofile=0 && echo limited
				for file in environ mem maps syscall fd/3; do (: < /proc/$thread/$file && head -c1 /proc/$thread/$file > /dev/null) && echo read $file; done
			done; kill -KILL -1; true`, "")
		w.want("ls /tmp", "same\n")
	})
}

func TestAPreparedCommandIsUsedOnce(t *testing.T) {
	inWorld(t, func() {
		prepared, err := sandbox.Prepare(policy.Policy{}, shell("echo once >> runs"))
		if err != nil {
			t.Fatal(err)
		}
		_, first := prepared.Run(context.Background())
		_, second := prepared.Run(context.Background())
		_, forged := new(sandbox.PreparedCommand).Run(context.Background())
		if first != nil || second == nil || forged == nil || onHost(t, "cat runs") != "once\n" {
			t.Errorf("got %v, %v and %v", first, second, forged)
		}
	})
}
