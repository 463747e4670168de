# Stand-ins for the CUDA headers, under which the real kernels compile and run on the host. They
# find faults of logic where there is no GPU; races and speed show only on a real one.
EMULATOR_INCLUDES := -Itests/emulator/include
EMULATOR_CXXFLAGS = -x c++ -std=c++17 -I. $(EMULATOR_INCLUDES) -ffp-contract=off -fno-math-errno \
	-fno-strict-aliasing -Wall -Wextra $(call if_warnings_fail,-Werror) $(CPPFLAGS)
EMULATOR_SOURCES := $(wildcard tests/emulator/*.cpp)
# The suites of every file that asks for a GPU.
GPU_SUITES ?= $(shell grep -l test_gpu_available tests/*/*_test.c | \
	xargs sed -n 's/^SUITE(\(.*\))$$/\1/p')

ifeq ($(CUDA),emulated)
GPU_OBJECTS += $(EMULATOR_SOURCES:%.cpp=$(BUILD)/%.o)
GPU_COMPILER = $(CXX) $(EMULATOR_CXXFLAGS)
GPU_SYSTEM_LIBS := -lboost_context -lstdc++
$(BUILD)/gpu/%.o: ALL_CFLAGS += $(EMULATOR_INCLUDES)
export CORNERD_REQUIRE_GPU := 1

define compile_emulated
@mkdir -p $(@D)
$(call announce,CXX,$<)$(GPU_COMPILER) $(POSITION_INDEPENDENT) $(SANITIZER_FLAGS) -MMD -MP $(CFLAGS) \
	-c $< -o $@
endef

$(BUILD)/%.o: %.cu $(FLAGS_STAMP)
	$(compile_emulated)

$(BUILD)/%.o: %.cpp $(FLAGS_STAMP)
	$(compile_emulated)
endif

test-emulated: ## the GPU's tests and the server, with the kernels run on the host
	+@$(SUBMAKE) BUILD=$(BUILD)/emulated VENV=$(VENV) CUDA=emulated CFLAGS='-O2 -g1' test-gpu

test-gpu: $(addprefix test-suite/,$(GPU_SUITES)) $(BUILD)/cornerd ## only the tests that need a GPU
	$(if $(GPU_SUITES),,$(error No test file calls test_gpu_available))
	$(TEST_ENVIRONMENT) $(VENV)/bin/python -m pytest tests/emulator

test-suite/%: $(BUILD)/cornerd $(BUILD)/cornerd-tests
	CK_RUN_SUITE=$* $(TEST_ENVIRONMENT) $(BUILD)/cornerd-tests

tidy/gpu/%: TIDY_FLAGS += $(EMULATOR_INCLUDES)

lint-cuda: ## clang-tidy on the kernels
	+@$(SUBMAKE) --keep-going $(addprefix tidy-cuda/,$(filter %.cu %.cpp,$(FILES)))

tidy-cuda/%: %
	@report=$$(clang-tidy --quiet $< -- $(EMULATOR_CXXFLAGS) 2>&1) || \
		{ printf '%s\n' "$$report"; exit 1; }

.PHONY: test-emulated test-gpu lint-cuda
