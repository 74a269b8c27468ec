# `make setup` and `make setup-workloads`.

# Debian packages for the build, the demo, the tests and lint.
DEBIAN_PACKAGES := \
	bash-completion \
	bats \
	binutils \
	build-essential \
	chromium \
	clang \
	clang-format \
	clang-tidy \
	dpkg-dev \
	gdb \
	gfortran \
	jq \
	libbz2-dev \
	libc6-dbg \
	libclang-rt-dev \
	libcmocka-dev \
	libdw-dev \
	libedit-dev \
	libelf-dev \
	libglib2.0-dev \
	libiberty-dev \
	libjansson-dev \
	liblzma-dev \
	libopenblas-dev \
	libzycore-dev \
	libzydis-dev \
	linux-perf \
	llvm \
	mandoc \
	pkg-config \
	procps \
	python3 \
	shellcheck \
	tmux \
	valgrind \
	zlib1g-dev \
	zsh

# What `make bench` and tests/real_programs run besides.
DEBIAN_WORKLOADS := \
	default-jdk-headless \
	git \
	golang-go \
	libopenmpi-dev \
	libpython3.11-testsuite \
	nodejs \
	openmpi-bin \
	perl \
	redis-server \
	rustc \
	sqlite3 \
	xz-utils \
	zstd

.PHONY: setup setup-workloads

APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q
install_packages = dpkg-query -W -f '$${db:Status-Status}\n' $1 2>&1 | grep -qvx installed || exit 0; \
	$(APT) update && $(APT) install -y --no-install-recommends $1

setup:
	@$(call install_packages,$(DEBIAN_PACKAGES))

setup-workloads: setup
	@$(call install_packages,$(DEBIAN_WORKLOADS))
