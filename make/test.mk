# The tests, the sanitizer builds and the fuzzers.
VENV ?= $(BUILD)/venv
TEST_LIBS = $(LIBS) $(call package_flags,--libs check libcurl)
TEST_ENVIRONMENT = CORNERD_BINARY=$(abspath $(BUILD)/cornerd) \
	CORNERD_LIBRARY=$(abspath $(BUILD)/$(SONAME))

$(BUILD)/cornerd-tests: $(call objects,$(TEST_SOURCES)) $(BUILD)/libinternal.a
	$(LINK) $(TEST_LDFLAGS) $^ $(TEST_LIBS) -o $@

# Some tests call CUDA or the GPU's planner, which a build for the CPU alone lacks. Only those are
# rebuilt when the kind of build changes.
CUDA_TEST_SOURCES := $(shell grep -l HAS_CUDA $(wildcard tests/*/*.c) /dev/null)
CUDA_TEST_OBJECTS := $(call objects,$(CUDA_TEST_SOURCES))
EMULATED_TEST_FLAGS := -DHAS_CUDA $(EMULATOR_INCLUDES)
$(CUDA_TEST_OBJECTS): $(GPU_FLAGS_STAMP)
$(CUDA_TEST_OBJECTS): ALL_CFLAGS += $(if $(HAS_CUDA),-DHAS_CUDA $(CUDA_CFLAGS)) \
	$(if $(filter emulated,$(CUDA)),$(EMULATED_TEST_FLAGS))
$(addprefix tidy/,$(CUDA_TEST_SOURCES)): TIDY_FLAGS += $(EMULATED_TEST_FLAGS)

test-programs: all $(BUILD)/cornerd-tests

test: ## install what is missing, build, and run the C and Python tests
	@scripts/install-packages build test
	@scripts/install-python $(VENV) test
	+@$(SUBMAKE) test-c
	+@$(SUBMAKE) test-python

test-c: $(BUILD)/cornerd $(BUILD)/cornerd-tests ## the C tests; CK_RUN_SUITE=name picks one suite
	$(TEST_ENVIRONMENT) $(BUILD)/cornerd-tests

test-python: all ## the Python tests; ARGS goes to pytest
	$(TEST_ENVIRONMENT) $(VENV)/bin/python -m pytest $(ARGS)

UNDER_ASAN = UBSAN_OPTIONS=print_stacktrace=1 \
	$(SUBMAKE) BUILD=$(BUILD)/asan VENV=$(VENV) SANITIZE=address,undefined

# The two builds share every object but the GPU's. The second leaves out what is too slow for it: real
# photos, and the library's tests of thousands of calls, which test-emulated runs.
test-asan: ## the C tests, the commands and the emulated kernels, under AddressSanitizer and UBSan
	+@$(UNDER_ASAN) CUDA=0 test-c
	+@$(UNDER_ASAN) CUDA=0 test-python ARGS=tests/command
	+@CORNERD_SEED_SCALE=0.25 CORNERD_TEST_DATA= $(UNDER_ASAN) CUDA=emulated \
		GPU_SUITES='$(filter-out library,$(GPU_SUITES))' test-gpu
	+@CK_RUN_CASE=inputs $(UNDER_ASAN) CUDA=emulated test-suite/library

# Older ThreadSanitizers cannot start under the address randomisation of newer kernels.
# The seeded comparisons run on one thread, so more seeds could show it nothing more.
test-tsan: ## the C tests under ThreadSanitizer
	+@CORNERD_SEED_SCALE=0.05 TSAN_OPTIONS=halt_on_error=1 \
		$$(setarch -R true 2>/dev/null && echo setarch -R) \
		$(SUBMAKE) BUILD=$(BUILD)/tsan CUDA=0 SANITIZE=thread test-c

FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 10
FUZZ_CC ?= clang

$(BUILD)/libsupport.a: $(call objects,$(filter-out %/suite.c,$(SUPPORT_SOURCES)))
	$(archive)

$(BUILD)/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(BUILD)/libsupport.a $(BUILD)/libinternal.a
	$(LINK) -fsanitize=fuzzer $^ $(TEST_LIBS) -o $@

fuzz: ## a seeded run of each fuzzer; FUZZ_TARGETS=name and FUZZ_SECONDS=10 choose
	+@$(SUBMAKE) BUILD=$(BUILD)/fuzz CUDA=0 CC='$(FUZZ_CC)' \
		SANITIZE=fuzzer-no-link,address,undefined $(addprefix fuzz-,$(FUZZ_TARGETS))

fuzz-%: $(BUILD)/%_fuzz
	@scripts/run-fuzzer $< $(FUZZ_SECONDS) $(wildcard tests/fuzz/seeds/$*)

.PHONY: test-programs test test-c test-python test-asan test-tsan fuzz
.PRECIOUS: $(BUILD)/%_fuzz $(BUILD)/%.o
