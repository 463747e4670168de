# `make` builds build/cornerd and installs nothing. `make help` lists the rest.
VERSION := 1.0.0
BUILD ?= build
JOBS ?= $(shell nproc)

all: $(BUILD)/cornerd

include make/flags.mk

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_SOURCES := $(filter-out server/main.c, \
	$(wildcard $(addsuffix /*.c,server api formats scheduler cpu codec camera calibration fitting core)))
SUPPORT_SOURCES := $(wildcard tests/support/*.c)
TEST_SOURCES := $(SUPPORT_SOURCES) $(wildcard tests/*/*_test.c)

include gpu/build.mk
include $(wildcard cpu/build.mk server/build.mk tests/*/build.mk bench/gpu.mk)
include make/test.mk make/lint.mk make/bench.mk make/install.mk

# Rewritten only when its text changes, so that other flags rebuild everything.
RECORDED_FLAGS := $(RECORDED_FLAGS)
$(FLAGS_STAMP): FORCE
	@$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo 'Libraries are missing ($(PACKAGES)): `make setup` installs them.' >&2; exit 1; }
	@mkdir -p $(@D)
	@printf '%s\n' $(call quoted,$(RECORDED_FLAGS)) > $@.$$$$; \
		if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(BUILD)/%.o: %.c $(FLAGS_STAMP)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c $< -o $@

# Appends rather than replaces, because files in different folders share names.
define archive
$(RM) $@
$(AR) qcs $@ $^
endef

$(BUILD)/libcornerd.a: $(call objects,$(LIBRARY_SOURCES)) $(CPU_OBJECTS) $(GPU_OBJECTS)
	$(archive)

$(BUILD)/cornerd: $(BUILD)/server/main.o $(BUILD)/libcornerd.a
	$(LINK) $^ $(LIBS) -o $@

setup: ## install the compiler and libraries, if they are missing
	@scripts/install-packages build

setup-all: ## install all that .ci/run uses: linters, fuzzer, browser, proxy and more
	@scripts/install-packages all
	@scripts/install-python $(VENV) test integration lint
	@scripts/install-tools $(BUILD)/tools

run: setup ## install what is missing, build and serve; ARGS='--port 9000' passes flags
	+@$(SUBMAKE) all
	exec $(BUILD)/cornerd serve $(ARGS)

clean: ## remove everything that was built
	$(RM) -r $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.* ## /\1|/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		awk -F'|' '{ printf "  make %-15s %s\n", $$1, $$2 }'
	@echo 'Variables: CUDA=0 (CPU only), DEBUG=1, BUILD=folder, CC, CFLAGS, LDFLAGS, WERROR=0'

-include $(shell find $(wildcard $(addprefix $(BUILD)/,$(SOURCE_FOLDERS))) /dev/null -name '*.d')

.PHONY: all setup setup-all run clean help FORCE
.DELETE_ON_ERROR:
