BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

# V=1 shows the commands.
Q := $(if $(filter 1,$(V)),,@)
SAY := $(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,echo)

# A -j on the command line overrides this one. These goals change what those beside them read.
ifeq ($(MAKELEVEL)$(filter clean format uninstall,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(JOBS)
endif

# Whatever calls pkg-config is expanded only in recipes, which run after `setup` has installed it.
MODULES := glib-2.0 jansson libelf libdw libedit liblzma libzstd
OLDEST_MODULES := 'glib-2.0 >= 2.68' 'jansson >= 2.13' 'libdw >= 0.186'
# Zydis has no pkg-config file to give its version.
CHECK_ZYDIS = echo '_Static_assert(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) >= 4, "");' | \
	$(CC) $(CPPFLAGS) -include Zydis/Zydis.h -fsyntax-only -xc -o /dev/null -
# GLib warns of any use of what its oldest supported version lacks.
GLIB_FLOOR := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
PROJECT_FLAGS = -std=c11 -D_GNU_SOURCE $(GLIB_FLOOR) -Wall -Wextra -pthread -Iinclude -Itracer/engine \
	$(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags-only-I $(MODULES)))

# Loading these as shared libraries is much of a short run, but not every system has static ones.
LINK ?= auto
SYSTEM_LIBRARIES := -lm -ldl -lrt -lpthread -pthread
LIBRARIES_shared = $(shell pkg-config --libs $(MODULES))
LIBRARIES_static = -Wl,-Bstatic \
	$(filter-out $(SYSTEM_LIBRARIES),$(shell pkg-config --silence-errors --static --libs $(MODULES))) \
	-Wl,-Bdynamic
link_with = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $2 $(LIBRARIES_$1) \
	-lZydis -lZycore -liberty $(SYSTEM_LIBRARIES) $(LDLIBS)
# $(call link,MORE-LIBRARIES)
link = $(if $(filter auto,$(LINK)),\
	$(call link_with,static,$1) $(if $(Q),2>/dev/null) || $(call link_with,shared,$1),\
	$(call link_with,$(LINK),$1))

COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS)
objects = $(patsubst %.c,$(BUILD)/%.o,$1)

SOURCES := $(sort $(shell find tracer -name '*.c'))
UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
MATMULS := $(BUILD)/samples/matmul_naive $(BUILD)/samples/matmul_vector
C_SAMPLES := $(patsubst %.c,$(BUILD)/%,$(filter-out samples/matmul_%,$(wildcard samples/*.c)))

C_FILES := $(sort $(shell find tracer include tests samples -name '*.[ch]' -o -name '*.cpp'))
# The packages of node's headers conflict with other builds of node, so setup installs none.
UNCOMPILABLE := $(if $(wildcard /usr/include/node/node_api.h),,samples/benchmarks/node_marks.c)
TIDY_CHECKS := $(addprefix tidy/,$(filter-out %.h $(UNCOMPILABLE),$(C_FILES)))
SCRIPTS := $(wildcard .ci/run tests/run tests/real_programs tests/*.bash samples/*.sh) \
	$(addprefix .package/,install_packages make_deb completion.bash)

.PHONY: all samples demo test-programs test check lint format bench clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/optally

include .package/setup.mk .package/install.mk

# Everything compiled depends on this file, which changes when the flags do.
$(BUILD)/flags: FORCE | $(SETUP)
	@pkg-config --print-errors --short-errors --exists $(MODULES) $(OLDEST_MODULES) || { \
		echo "run make setup, or install the libraries that docs/install.md lists" >&2; exit 1; }
	@$(CHECK_ZYDIS) 2>/dev/null || { \
		echo "$(CC) finds no Zydis 4; run make setup, or build it as docs/install.md says" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(COMPILE) $(LINK) $(LDFLAGS) $(LIBRARIES_static) $(LDLIBS))' > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; $(SAY) "Building in $(BUILD)"; fi

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/tracer/report/html/page.o: $(wildcard tracer/report/html/*.css tracer/report/html/*.js)

$(BUILD)/tracer/debug/gdb/launcher.o: tracer/debug/gdb/extension.py

# Link-time optimisation cannot see the local symbols that these define in assembly.
$(call objects,tracer/engine/timing/probes.c tracer/engine/core/transfer_routine.c): \
	private COMPILE += -fno-lto

$(BUILD)/optally: $(call objects,$(SOURCES))
	$(Q)$(call link)

$(BUILD)/libtracer.a: $(call objects,$(SOURCES) $(UNIT_SUPPORT))
	@rm -f $@
	$(Q)$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/libtracer.a
	$(Q)$(call link,-lcmocka)

# Samples are traced, so they never take CFLAGS, which may name a sanitizer.
$(MATMULS): $(BUILD)/%: %.c samples/matmul_main.c samples/matmul.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -Wall -Wextra -o $@ $(filter %.c,$^)

$(C_SAMPLES): $(BUILD)/%: %.c include/optally.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -Wall -Wextra -Iinclude -o $@ $<

$(BUILD)/samples/vowels_regressed: samples/vowels.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -Wall -Wextra -DREGRESSION -o $@ $<

$(BUILD)/samples/heat: samples/heat.f90 $(BUILD)/flags
	@mkdir -p $(@D)
	$(Q)gfortran -O0 -g -Wall -J$(@D) -o $@ $<

samples: $(MATMULS) $(C_SAMPLES) $(addprefix $(BUILD)/samples/,vowels_regressed heat)

demo: $(BUILD)/optally $(MATMULS)
	$(BUILD)/optally -f multiply --top 5 -o $(BUILD)/naive.json $(BUILD)/samples/matmul_naive
	$(BUILD)/optally -f multiply --top 5 -o $(BUILD)/vector.json $(BUILD)/samples/matmul_vector
	$(BUILD)/optally diff $(BUILD)/naive.json $(BUILD)/vector.json --by function

test-programs: $(BUILD)/optally $(UNIT_TESTS)

test: BATS_FILES := $(wildcard tests/*.bats)
check: BATS_FILES := $(patsubst %,tests/%.bats,counting diagnostics fast_engine layers)
test check: test-programs
	@command -v bats >/dev/null || { echo "bats is missing; run make setup $@" >&2; exit 1; }
	@OPTALLY=$(abspath $(BUILD)/optally) JOBS=$(JOBS) tests/run $(BATS_FILES) $(UNIT_TESTS)

lint: | $(SETUP)
	@clang-format --dry-run --Werror $(C_FILES)
	$(Q)shellcheck -x $(SCRIPTS)
	@$(MAKE) --no-print-directory --output-sync --keep-going $(TIDY_CHECKS)

# `make tidy/FILE` checks one file: with gcc's warnings, then with clang's and clang-tidy's.
LINT_FLAGS = $(if $(filter %.cpp,$*),$(subst -std=c11,-std=c++17,$(PROJECT_FLAGS)),$(PROJECT_FLAGS))
tidy/%: FORCE | $(SETUP)
	@gcc $(LINT_FLAGS) -fopenmp -Werror -fsyntax-only $*
	@out=$$(clang-tidy --quiet $* -- $(LINT_FLAGS) 2>&1) || { printf '%s\n' "$$out"; exit 1; }

format: | $(SETUP)
	$(Q)clang-format -i $(C_FILES)

# ONLY=NAME[,NAME...] picks sections or programs; CACHEGRIND=no leaves that column out.
# BASELINE=PATH times another build of optally in turns with this one.
# It waits for the other goals, which would disturb its times.
bench: $(BUILD)/optally | $(filter-out bench clean,$(MAKECMDGOALS))
	python3 -B tests/bench --optally $(BUILD)/optally --cache $(BUILD)/bench \
		$(if $(filter no 0,$(CACHEGRIND)),--no-cachegrind) $(if $(RUNS),--runs $(RUNS)) \
		$(if $(BASELINE),--baseline $(BASELINE)) $(ONLY)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) $(UNIT_SOURCES) $(UNIT_SUPPORT))
