BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

# Debian packages for the build, the demo, the tests and lint.
DEBIAN_PACKAGES := \
	bats \
	binutils \
	build-essential \
	chromium \
	clang \
	clang-format \
	clang-tidy \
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
	pkg-config \
	procps \
	python3 \
	shellcheck \
	tmux \
	valgrind \
	zlib1g-dev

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

# Whatever calls pkg-config is expanded only in recipes, which run after `setup` has installed it.
MODULES := glib-2.0 jansson libelf libdw libedit
PROJECT_FLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -pthread -Iinclude \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I glib-2.0))

# Loading these as shared libraries is much of a short run. LINK=shared is for distributions.
LINK ?= static
SYSTEM_LIBRARIES := -lm -ldl -lpthread -pthread
LIBRARIES_shared = $(shell pkg-config --libs $(MODULES))
LIBRARIES_static = -Wl,-Bstatic \
	$(filter-out $(SYSTEM_LIBRARIES),$(shell pkg-config --static --libs $(MODULES))) -Wl,-Bdynamic
LIBRARIES = -Wl,--as-needed $(LIBRARIES_$(LINK)) -lZydis -liberty $(SYSTEM_LIBRARIES) $(LDLIBS)

COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS)
objects = $(patsubst %.c,$(BUILD)/%.o,$1)

SOURCES := $(sort $(shell find tracer -name '*.c'))
UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
MATMULS := $(BUILD)/samples/matmul_naive $(BUILD)/samples/matmul_vector
C_SAMPLES := $(patsubst %.c,$(BUILD)/%,$(filter-out samples/matmul_%,$(wildcard samples/*.c)))

C_FILES := $(sort $(shell find tracer include tests samples -name '*.[ch]' -o -name '*.cpp'))
TIDY_CHECKS := $(addprefix tidy/,$(filter-out %.h,$(C_FILES)))
SCRIPTS := $(wildcard .ci/run tests/run tests/real_programs tests/*.bash)

.PHONY: all setup setup-workloads samples demo test-programs test lint format bench clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/optally

APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -q
install_packages = dpkg-query -W -f '$${db:Status-Status}\n' $1 2>&1 | grep -qvx installed || exit 0; \
	$(APT) update && $(APT) install -y --no-install-recommends $1

setup:
	@$(call install_packages,$(DEBIAN_PACKAGES))

setup-workloads: setup
	@$(call install_packages,$(DEBIAN_WORKLOADS))

# Everything compiled depends on this file, which changes when the flags do.
$(BUILD)/flags: FORCE | $(filter setup setup-workloads,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(COMPILE) $(LDFLAGS) $(LIBRARIES))' > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/tracer/report/html/page.o: $(wildcard tracer/report/html/*.css tracer/report/html/*.js)

$(BUILD)/optally: $(call objects,$(SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/libtracer.a: $(call objects,$(SOURCES) $(UNIT_SUPPORT))
	@rm -f $@
	$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/libtracer.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES)

# Samples are traced, so they never take CFLAGS, which may name a sanitizer.
$(MATMULS): $(BUILD)/%: %.c samples/matmul_main.c samples/matmul.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) -O2 -g -Wall -Wextra -o $@ $(filter %.c,$^)

$(C_SAMPLES): $(BUILD)/%: %.c include/optally.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) -O2 -g -Wall -Wextra -Iinclude -o $@ $<

samples: $(MATMULS) $(C_SAMPLES)

demo: $(BUILD)/optally $(MATMULS)
	$(BUILD)/optally -f multiply -- $(BUILD)/samples/matmul_naive
	$(BUILD)/optally -f multiply -- $(BUILD)/samples/matmul_vector

test-programs: $(BUILD)/optally $(UNIT_TESTS)

test: test-programs
	@OPTALLY=$(abspath $(BUILD)/optally) JOBS=$(JOBS) tests/run $(wildcard tests/*.bats) $(UNIT_TESTS)

lint: | $(filter setup,$(MAKECMDGOALS))
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SCRIPTS)
	@$(MAKE) --no-print-directory --output-sync --keep-going -j$(JOBS) $(TIDY_CHECKS)

# `make tidy/FILE` checks one file: with gcc's warnings, then with clang's and clang-tidy's.
LINT_FLAGS = $(if $(filter %.cpp,$*),$(subst -std=c11,-std=c++17,$(PROJECT_FLAGS)),$(PROJECT_FLAGS))
tidy/%: FORCE
	@gcc $(LINT_FLAGS) -fopenmp -Werror -fsyntax-only $*
	@out=$$(clang-tidy --quiet $* -- $(LINT_FLAGS) 2>&1) || { printf '%s\n' "$$out"; exit 1; }

format:
	clang-format -i $(C_FILES)

# ONLY=NAME[,NAME...] picks sections or programs; CACHEGRIND=no leaves that column out.
bench: $(BUILD)/optally
	python3 -B tests/bench --optally $(BUILD)/optally --cache $(BUILD)/bench \
		$(if $(filter no 0,$(CACHEGRIND)),--no-cachegrind) $(if $(RUNS),--runs $(RUNS)) $(ONLY)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT))
