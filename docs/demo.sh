#!/usr/bin/env bash
# Runs real commands under Zuno, in a scratch repository with a scratch home,
# and fails unless each has the outcome shown. Start it with `make demo`.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd -P)
case $checkout in
# The sandbox has its own /tmp and /var/tmp, so a home there would not be seen at all.
/tmp/* | /var/tmp/*) cache=${XDG_CACHE_HOME:-$HOME/.cache}/zuno-dev ;;
*) cache=$checkout/.cache ;;
esac
mkdir -p "$cache"
scratch=$(mktemp -d "$cache/demo.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# A loopback server of the demo's own, which ends when this script does.
cat >"$scratch/server.go" <<'EOF'
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	io.Copy(io.Discard, os.Stdin)
	listener.Close()
}
EOF
go build -trimpath -o "$scratch/server" "$scratch/server.go"
coproc server { exec "$scratch/server"; }
read -r PORT <&"${server[0]}"

# None of the caller's settings may change the outcome.
unset "${!ZUNO_@}" "${!XDG_@}" "${!GIT_@}"
export HOME=$scratch/home PATH=$checkout/bin:$PATH SHELL=$BASH LC_ALL=C PORT
mkdir -p "$HOME/.ssh"
echo 'a made-up private key' >"$HOME/.ssh/id_ed25519"
mkdir "$HOME/other-project"
echo 'TOKEN=made-up' >"$HOME/other-project/.env"
echo 'alias ll="ls -l"' >"$HOME/.bashrc"
git init -q "$HOME/project"
cd "$HOME/project"

bold='' dim='' plain=''
if [[ -t 1 && -z ${NO_COLOR-} ]]; then
	bold=$'\e[1m' dim=$'\e[2m' plain=$'\e[0m'
fi

title() { printf '\n%s# %s%s\n' "$dim" "$1" "$plain"; }

# show LINE prints a command line, runs it, and sets $output and $status.
show() {
	printf '%s$ %s%s\n' "$bold" "$1" "$plain"
	status=0
	output=$(eval "$1" 2>&1 </dev/null) || status=$?
	# Shorten the scratch home, and the shell's name for itself.
	output=${output//"$HOME"/\~}
	output=${output//"$BASH:"/bash:}
	[[ -z $output ]] || printf '%s\n' "${output//: line 1:/:}"
}

fail() {
	echo "demo: $1 (the last command exited $status)" >&2
	exit 1
}

title 'The repository is writable.'
show "zuno run -c 'echo hello > notes.txt && cat notes.txt'"
[[ $status == 0 && $(<notes.txt) == hello ]] || fail 'the write to the repository did not arrive'

title 'Your settings are read-only.'
show "zuno run -c 'echo evil >> ~/.bashrc'"
[[ $status == 1 && $output == *'Read-only file system'* && $(<~/.bashrc) != *evil* ]] ||
	fail 'the write to the home directory was not refused'

title 'The home is private: tools keep their state there, and see nothing of yours.'
show "zuno run -c 'echo kept > ~/.tool' && zuno run -- cat ~/.tool"
[[ $output == kept && ! -e ~/.tool ]] || fail 'the state was not kept in the private home'
show 'zuno run -- cat ~/other-project/.env'
[[ $status == 1 && $output != *made-up* ]] || fail 'another project was readable'

show 'cat ~/.ssh/id_ed25519'
[[ $output == *made-up* ]] || fail 'the key is unreadable even without Zuno'
show 'zuno run -- cat ~/.ssh/id_ed25519'
[[ $status == 1 && $output != *made-up* ]] || fail 'the key was not hidden'

title 'There is no network, not even to a server on this machine.'
show "bash -c 'echo secret > /dev/tcp/127.0.0.1/\$PORT && echo sent'"
[[ $output == sent ]] || fail 'the server is unreachable even without Zuno'
show "zuno run -c 'echo secret > /dev/tcp/127.0.0.1/\$PORT && echo sent'"
[[ $status == 1 && $output == *socket:* ]] || fail 'the connection was not refused'
