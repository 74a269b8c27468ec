# `make setup`, which installs what the other goals of the same command need, and setup-GROUP.

PACKAGE_MANAGER ?= $(firstword $(foreach name,apt-get dnf,$(if $(shell command -v $(name)),$(name))))

# Most who have Rust have it from rustup.
RUSTC_PACKAGE = $(if $(shell command -v rustc),,rustc)

# A|B is the first of the two that the system offers, and A>=N is A in no older version.
apt-get.build = gcc libbz2-dev libc6-dev libdw-dev libedit-dev libelf-dev libglib2.0-dev \
	libiberty-dev libjansson-dev liblzma-dev libzstd-dev libzycore-dev>=1.4 libzydis-dev>=4 \
	pkg-config zlib1g-dev
apt-get.deb = dpkg-dev
apt-get.samples = gfortran
apt-get.test = bash-completion bats binutils chromium clang dpkg-dev dwz g++ gdb gdc gfortran \
	golang-go jq libbenchmark-dev libc6-dbg libclang-rt-dev libcmocka-dev \
	libdebuginfod1t64|libdebuginfod1 libeigen3-dev libopenblas-dev linux-perf|linux-tools-$(shell uname -r) \
	lld lldb llvm mandoc mold musl-tools ocaml-nox|ocaml procps python3 redis-server \
	$(RUSTC_PACKAGE) tmux valgrind xz-utils zsh
apt-get.lint = clang clang-format clang-tidy g++ libbenchmark-dev libcmocka-dev libeigen3-dev \
	libopenblas-dev shellcheck
apt-get.workloads = bats chromium clang default-jdk-headless g++ gfortran git golang-go jq libopenblas-dev \
	libopenmpi-dev libpython3.11-testsuite nodejs openmpi-bin perl procps python3 redis-server \
	rustc sqlite3 valgrind xz-utils zstd

dnf.build = binutils-devel diffutils elfutils-devel elfutils-libelf-devel findutils gawk gcc \
	glib2-devel jansson-devel libedit-devel libzstd-devel pkgconf-pkg-config xz-devel \
	zycore-c-devel zydis-devel
dnf.samples = gcc-gfortran
dnf.test = bash-completion bats binutils chromium clang compiler-rt dwz eigen3-devel \
	elfutils-debuginfod-client gcc-c++ gcc-gdc gcc-gfortran gdb glibc-static golang \
	google-benchmark-devel jq libcmocka-devel lld lldb llvm mandoc mold musl-gcc ocaml \
	openblas-devel perf procps-ng python3 redis $(RUSTC_PACKAGE:rustc=rust) tmux valgrind xz zsh
dnf.lint = ShellCheck clang clang-tools-extra eigen3-devel gcc-c++ google-benchmark-devel \
	libcmocka-devel openblas-devel
dnf.workloads = bats cargo chromium clang gcc-c++ gcc-gfortran git golang java-latest-openjdk-devel jq nodejs \
	openblas-devel openmpi-devel perl procps-ng python3 python3-test redis sqlite valgrind xz zstd

# The goals that need each group. All need the build's.
GROUPS := deb samples test lint workloads
deb.goals := deb
samples.goals := samples
test.goals := test check test-programs
lint.goals := lint format tidy/%
workloads.goals := bench

SETUP_GOALS := setup $(GROUPS:%=setup-%)
# What a rule that uses a package must wait for.
SETUP := $(filter $(SETUP_GOALS),$(MAKECMDGOALS))
WANTED_GROUPS := build \
	$(foreach group,$(GROUPS),$(if $(filter setup-$(group) $($(group).goals),$(MAKECMDGOALS)),$(group)))
WANTED_PACKAGES = $(sort $(foreach group,$(WANTED_GROUPS),$($(PACKAGE_MANAGER).$(group))))

.PHONY: $(SETUP_GOALS)

# One recipe for all groups, since a package manager runs only once at a time.
$(GROUPS:%=setup-%): setup
setup:
	$(Q)V=$(V) .package/install_packages '$(PACKAGE_MANAGER)' $(WANTED_PACKAGES:%='%')
