# make build     the four static programs, in bin/
# make install   copy them, the manual and completions to $(DESTDIR)$(PREFIX)
# make dist      an archive for each of $(PLATFORMS), in dist/
# make deb       a Debian package for $(ARCH), in dist/
# make demo      run a few real commands in the sandbox
# make test      every check and test; `make lint`, `test-unit`, `test-confined`, `test-race`
#                and `test-blackbox` are its parts. A skip fails unless .ci/expected-skips has it
# make test-full   the same with every case as root too, on every surface and kind of host, where
#                `make test` runs a sample of these. SHORT= does that for one part
# make bench     measure Zuno beside its peers; BENCH_FLAGS=-help lists the options.
#                `make bench-quick` times only the start, beside codex
# make clean     remove bin/, dist/ and .cache/
#
# These are too slow to be part of `make test`:
#
# make test-vm               other kernels in QEMU, an older bubblewrap and every cross build.
#                            VM_PARTS lists its parts, and with -j2 two run at a time
# make test-containers       Zuno under Docker and Podman, in QEMU
# make test-windows          the Windows programs, under Wine
# make test-agents           four real coding agents, offline, under their profiles and with zuno mcp.
#                            It needs Node 22 or later. AGENTS_RUN chooses tests
# make test-real-tools       pnpm, Yarn, Bun, uv, Gradle and more, from npm and conda-forge
# make test-vite             a Vite build with its .env hidden
# make test-servers          PostgreSQL and tsx on their own Unix sockets
# make test-mcp-typescript   zuno mcp with the TypeScript SDK from npm
# make test-upgrade          a config, audit log and cache that the last release made
# make stress                fuzzing, and the kill, concurrency, soak and race tests at full size.
#                            PARTS chooses among them, and .ci/stress lists its settings

PREFIX ?= /usr/local
VERSION ?= $(shell .ci/version)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64
ARCH = $(shell go env GOHOSTARCH)
BIN = bin

PROGRAMS := zuno zuno-shell zuno-guard zuno-probe
PACKAGES := ./... ./tests/...
VET_PLATFORMS := linux/arm64 darwin/arm64 windows/amd64
# The product, and the tests that have code for other platforms. The rest would cost a build of
# their large libraries for each, so `make cross` vets those. The linter vets all for this host.
VET_PACKAGES := ./... $(addsuffix /...,$(addprefix ./tests/,blackbox windows internal/harness internal/testaid))
# The commands that the tests run. .ci/need knows the package of each.
TEST_TOOLS := bwrap bash cargo curl wget psql sqlite3 ssh sshd gcc gdb strace tmux javac make mkfs.ext4 mvn node npm python3-venv git git-lfs gzip tar dpkg-deb unshare zsh fish groff bash-completion
SUITES := test-unit test-confined demo test-blackbox test-race
CONFINED_FLAGS := --network loopback
CONFINED_UNITS := ./...
# On a Mac the suites that need Linux leave themselves out, and the demo is Linux's.
ifeq ($(shell uname -s),Darwin)
TEST_TOOLS := bash git
SUITES := $(filter-out demo,$(SUITES))
CONFINED_FLAGS :=
CONFINED_UNITS = $(filter-out %/intercept,$(shell go list ./...))
endif
# The unit tests that need neither links nor t.TempDir, which Wine 8 cannot remove.
WINDOWS_UNITS := $(addprefix ./pkg/internal/,proc/guard proc/wire run/decide sys/paths sys/winexec text/secret)
# The packages that share memory between goroutines or processes, and the tests that do so with a warm sandbox.
RACE_UNITS := ./pkg/sandbox $(addprefix ./pkg/internal/,serve/... model/... proc/... confine/proxy run/audit sys/child)
RACE_WARM := ^Test(CommandsShareState|EndingOneTree|ItIsRebuilt|ADeadSandbox|RefusalsGoTo)

TOTALS := bin/test-totals
REPORT = mkdir -p bin && go run ./tests/internal/testreport -totals $(TOTALS)
# Go's test cache knows neither of the sandbox nor of the programs that a test starts, hence
# -count=1. Vetting is the linter's job.
GO_TEST = go test -json -vet=off -count=1 $(SHORT)
# Runs every case once, and a sample of the other combinations. See tests/internal/harness/sample.go.
SHORT := -short
AS_ROOT := '$(CURDIR)/.ci/as-root'
TEST_BIN := ZUNO_TEST_BIN='$(CURDIR)/bin/test'

export CGO_ENABLED := 0
# As in `make build`, so that the tests, the linter and the installation share compiled packages.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
MAKEFLAGS += --no-print-directory

.PHONY: build install dist deb demo test test-full test-suites test-unit test-confined test-race test-blackbox test-programs test-tools \
	test-vm test-containers test-windows test-agents test-real-tools test-vite test-servers test-mcp-typescript test-upgrade stress \
	lint lint-format lint-vet lint-golangci bench bench-quick clean

# Go's runtime would spend 2% of a command's start on a profile, a watch on the CPU limit and names for its memory.
RUNTIME := -X runtime.godebugDefault=profstackdepth=0,updatemaxprocs=0,decoratemappings=0

build:
	go build -trimpath -buildvcs=false -ldflags '-s -w $(RUNTIME) -X zuno/pkg/internal/sys/version.stamp=$(VERSION)' -o '$(BIN)/' $(addprefix ./,$(PROGRAMS))

# In the environment, a path needs no quoting.
install: export PREFIX := $(PREFIX)
install: build
	@.ci/package install

dist: build
	@.ci/package dist $(PLATFORMS)

deb: build
	@.ci/package deb $(ARCH)

demo: build
	@.ci/need bwrap bash git
	@bash docs/demo.sh

# Lint runs beside the tests at a low priority, so that the first build of the
# linter uses the time that they spend waiting. Formatting goes first, to fail fast.
test: lint-format test-tools
	@rm -f $(TOTALS)
	@$(MAKE) -j2 test-suites lint; status=$$?; \
	awk '{ p += $$1; f += $$3; s += $$5 } END { printf "%d passed, %d failed, %d skipped\n", p, f, s }' $(TOTALS); \
	exit $$status

test-full:
	@$(MAKE) test SHORT=

test-suites:
	@for suite in $(SUITES); do $(MAKE) $$suite || exit; done

test-tools:
	@.ci/need $(TEST_TOOLS)

# Built once for all the suites, which would otherwise each build their own.
test-programs:
	@go build -buildvcs=false -ldflags='-w $(RUNTIME)' -o bin/test/ $(addprefix ./,$(PROGRAMS) tests/internal/testaid)

test-unit:
	@$(REPORT) $(GO_TEST) ./...

# With the host's caches nothing is compiled again. tests/realwork builds with the sandbox's own.
# One package needs servers of its own, which a Mac's sandbox cannot have.
test-confined: test-programs test-tools
	@cache=$$(go env GOCACHE); $(REPORT) -when confined bin/test/zuno run $(CONFINED_FLAGS) --write "$$cache" -- \
		env GOCACHE="$$cache" GOMODCACHE="$$(go env GOMODCACHE)" $(GO_TEST) $(CONFINED_UNITS)

# Several suites mostly wait for timeouts, so more run at once than there are cores.
test-blackbox: test-programs test-tools
	@.ci/as-root --explain
	@$(REPORT) env $(TEST_BIN) $(GO_TEST) -p 4 -exec "$(AS_ROOT)" ./tests/...

# By default the detector waits for a second at each exit.
test-race: RACE = env CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(TEST_BIN) $(GO_TEST) -race
test-race: test-programs test-tools
	@$(REPORT) $(RACE) $(RACE_UNITS)
ifneq ($(shell uname -s),Darwin)
	@$(REPORT) $(RACE) -exec "$(AS_ROOT)" -run '$(RACE_WARM)' ./tests/api
endif

# The longest come first, for `make -j2`.
VM_PARTS := test-vm-arm64 test-vm-amd64 test-vm-no-landlock test-vm-repairs test-vm-drafts test-vm-limits test-vm-systemd test-vm-apparmor test-vm-sockets test-vm-5.10 test-vm-files test-vm-profiles test-old-bwrap cross
.PHONY: $(VM_PARTS)
CONFINEMENT := ./tests/capabilities ./tests/blackbox
# A test for each way in which the private home, filtered files, tripwires, Git and late grants depend on mounts.
FILES := ./tests/home ./tests/filter ./tests/hostrun ./tests/git ./tests/prompt
FILES_RUN := ^Test(AWarmSandboxPolls|TwoCommandsTogether|WhatARunningSandbox|ASandboxWithOtherFlags|AJobIsShown|ANewWritableRoot|NothingInTheHome|WhatIsPlanted|LinksSwapped|RunsAtOnce|ACredentialBecomes|AReplacedPath|AKillOfTheGroup|WhatIsWrittenWhile|WithoutLandlock|TheHostsOwnEdits|AFilteredFileIsNot)
# A test for each way in which secrets, profiles and named sandboxes depend on the kernel or bwrap.
PROFILES_RUN := ^Test(StopLetsAServer|NoCommandHoldsThe|ZunosChildren|EverySurface|OnHostsThatLack|AServerThatFails|ANamedSandbox|ALastingGit|ADraftLosesThe|ANewDomain|CommandsShare|AKilledCaller|OnlyTheSameUser|NoCommandReaches|AServerSurvivesANew|ASignalEndsTheCaller|AgentsThatStartAtOnce|ALogInIsNot|SetUpRewritesNothing)|^TestBuiltInProfiles/claude|^TestRealClients/^(curl|git)/direct
# The tests that cut an apply short. They are as slow as all the others of drafts together.
REPAIRS_RUN := KillingApply|PowerCutLeaves|Repair|Restore|Rescued|ThatFails|OnlyTheDrafts
# Emulation is slow, so a guest leaves out the storms, the repeats of the case tables, and
# the root half. The first alternative that fits a name decides, so whole tests come first.
VM_SKIP := ^Test(ManyKills|ManyRuns|SwappedRoot|CasesIn(MCP|ZunoServe|ZunoShell|ANamed)|CasesWithout)|/^root$$|//^root$$
# These repeat a test in a sandbox that lasts, which one guest is enough for.
VM_SKIP_WARM := ^TestCasesInAWarm|$(VM_SKIP)|/^named$$|//^named$$
VM_RUN ?= .
GUEST = .ci/vm -t 1200 -r '$(VM_RUN)'

# Their tools are installed first, since only one package manager can run at a time.
test-vm: test-tools
	@.ci/need qemu-system-x86_64 qemu-system-aarch64 qemu-riscv64 cpio mkfs.ext4
	@$(MAKE) --keep-going --output-sync=target $(VM_PARTS)

test-vm-limits:
	.ci/vm -r '$(VM_RUN)' ./tests/vm

test-vm-apparmor:
	$(GUEST) -p apparmor ./tests/vm/apparmor

test-vm-systemd:
	$(GUEST) -p 'systemd dbus dbus-user-session libpam-systemd' ./tests/vm/systemd

test-vm-amd64:
	$(GUEST) -a amd64 -l 2 -s '$(VM_SKIP)' $(CONFINEMENT)

test-vm-files: VM_RUN = $(FILES_RUN)
test-vm-files:
	$(GUEST) -l 2 -s '$(VM_SKIP)' $(FILES)

test-vm-profiles: VM_RUN = $(PROFILES_RUN)
test-vm-profiles:
	@.ci/need curl
	$(GUEST) -l 2 -s '$(VM_SKIP)' ./tests/secrets ./tests/profiles ./tests/named

test-vm-drafts:
	@.ci/need strace
	$(GUEST) -l 2 -s '$(REPAIRS_RUN)' ./tests/drafts

test-vm-repairs: VM_RUN = $(REPAIRS_RUN)
test-vm-repairs:
	@.ci/need strace
	$(GUEST) -l 2 -s '$(VM_SKIP)' ./tests/drafts

test-vm-no-landlock:
	$(GUEST) -a amd64 -l 0 -k lsm=capability -s '$(VM_SKIP_WARM)' $(CONFINEMENT)

test-vm-arm64:
	$(GUEST) -a arm64 -l 2 -s '$(VM_SKIP_WARM)' $(CONFINEMENT)

test-vm-sockets:
	@.ci/need python3 strace tmux
	$(GUEST) -l 2 -k sysctl.kernel.yama.ptrace_scope=1 -s '$(VM_SKIP)' ./tests/sockets

# The oldest kernel that has the socket broker. It has no drafts.
test-vm-5.10:
	@.ci/need python3 strace tmux
	$(GUEST) -l 0 -d bullseye -k sysctl.kernel.yama.ptrace_scope=1 -s '^TestADraft|$(VM_SKIP)' ./tests/sockets

test-old-bwrap: SHORT :=
test-old-bwrap: test-programs test-tools
	@$(REPORT) env $(TEST_BIN) $(GO_TEST) -exec "$(AS_ROOT) '$(CURDIR)/.ci/old-bwrap'" $(CONFINEMENT)
	@$(REPORT) env $(TEST_BIN) $(GO_TEST) -exec "$(AS_ROOT) '$(CURDIR)/.ci/old-bwrap'" -run '$(FILES_RUN)' $(FILES)

cross:
	@.ci/need qemu-riscv64
	go test -count=1 -timeout 30m -tags cross ./tests/cross
	@$(MAKE) lint-vet VET_PACKAGES='$(PACKAGES)'

test-containers:
	$(GUEST) -p 'apparmor crun docker.io libc-bin podman' ./tests/containers

test-vite:
	@.ci/need bwrap node npm
	npm install --silent --prefix .cache/vite vite@7
	ZUNO_TEST_VITE=$$PWD/.cache/vite go test -count=1 -tags vite -exec "$(AS_ROOT)" -run Vite ./tests/filter

test-servers:
	@.ci/need bwrap node npm postgresql
	npm install --silent --prefix .cache/servers tsx@4
	ZUNO_TEST_SERVERS=$$PWD/.cache/servers go test -count=1 -tags servers -exec "$(AS_ROOT)" -run ServersStartedInside ./tests/sockets

test-mcp-typescript:
	@.ci/need bwrap node npm
	npm install --prefix .cache/mcp-sdk --ignore-scripts --no-audit --no-fund @modelcontextprotocol/sdk@1.32.3
	NODE_MODULES='$(CURDIR)/.cache/mcp-sdk/node_modules' go test -count=1 -tags typescript ./tests/mcp/typescript

test-real-tools: test-programs
	@.ci/real-tools .cache/tools
	.ci/offline env $(TEST_BIN) ZUNO_TEST_TOOLS='$(CURDIR)/.cache/tools' go test -count=1 -timeout 30m -parallel 2 -tags realtools -run '^TestReal' ./tests/realwork ./tests/drafts

AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
AGENTS_RUN ?= .
# The agents call their makers, so they and their install steps run only where there is no network.
test-agents: test-programs
	@.ci/need bwrap git node npm tmux
	npm install --silent --prefix .cache/agents/npm --ignore-scripts --no-audit --no-fund $(AGENTS)
	$(TEST_BIN) ZUNO_TEST_AGENTS='$(CURDIR)/.cache/agents/npm/node_modules' \
		go test -v -count=1 -timeout 30m -tags agents -exec "'$(CURDIR)/.ci/offline'" -run '$(AGENTS_RUN)' ./tests/agents

test-windows:
	@.ci/wine --prepare
	GOOS=windows GOARCH=amd64 go build -buildvcs=false -o .cache/windows/ $(addprefix ./,$(PROGRAMS))
	GOOS=windows GOARCH=amd64 go test -count=1 -exec "'$(CURDIR)/.ci/wine'" ./tests/windows $(WINDOWS_UNITS)

# The commit whose stored files every later one must open.
RELEASED := 7fbfc98
test-upgrade:
	@.ci/need bwrap git tar
	mkdir -p .cache/released && git archive $(RELEASED) | tar -x -C .cache/released
	GOWORK=off go build -C .cache/released -buildvcs=false -o bin/ $(addprefix ./,$(PROGRAMS))
	ZUNO_TEST_RELEASED=$$PWD/.cache/released/bin go test -count=1 -tags upgrade -exec "$(AS_ROOT)" ./tests/upgrade

lint: lint-format lint-golangci lint-vet

lint-format:
	@files=$$("$$(go env GOROOT)/bin/gofmt" -l */) || exit; \
	test -z "$$files" || { printf 'These files need gofmt -w:\n%s\n' "$$files" >&2; exit 1; }

lint-golangci:
	nice .ci/golangci-lint run $(PACKAGES)

lint-vet:
	@for platform in $(VET_PLATFORMS); do \
		echo "go vet for $$platform"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} nice go vet $(VET_PACKAGES) || exit; \
	done

stress: test-tools
	.ci/stress $(PARTS)

bench: build
	@.ci/need bwrap bash git curl
	@go run ./tests/bench $(BENCH_FLAGS)

bench-quick:
	@$(MAKE) bench BENCH_FLAGS='-groups startup -peers codex -rounds 100 $(BENCH_FLAGS)'

clean:
	rm -rf bin dist .cache
