# Stand-ins for the CUDA headers, under which the real kernels compile and run on the host. They
# find faults of logic where there is no GPU; races and speed show only on a real one.
EMULATOR_INCLUDES := -Itests/emulator/include
EMULATOR_CXXFLAGS = -x c++ -std=c++17 -I. $(EMULATOR_INCLUDES) -ffp-contract=off -fno-math-errno \
	-fno-strict-aliasing -Wall -Wextra $(call if_warnings_fail,-Werror) $(CPPFLAGS)
EMULATOR_SOURCES := $(wildcard tests/emulator/*.cpp)
EMULATED_SUITES ?= equivalence_gpu gpu_jpeg gpu_lanes

ifeq ($(CUDA),emulated)
GPU_OBJECTS += $(EMULATOR_SOURCES:%.cpp=$(BUILD)/%.o)
GPU_SYSTEM_LIBS := -lboost_context -lstdc++
$(BUILD)/gpu/%.o: ALL_CFLAGS += $(EMULATOR_INCLUDES)
$(BUILD)/tests/support/gpu_device.o: ALL_CFLAGS += -DGPU_IS_EMULATED=true

define compile_emulated
@mkdir -p $(@D)
$(CXX) $(EMULATOR_CXXFLAGS) $(POSITION_INDEPENDENT) $(SANITIZER_FLAGS) -MMD -MP $(CFLAGS) \
	-c $< -o $@
endef

$(BUILD)/%.o: %.cu $(FLAGS_STAMP)
	$(compile_emulated)

$(BUILD)/%.o: %.cpp $(FLAGS_STAMP)
	$(compile_emulated)
endif

test-emulated: ## the GPU's tests, with its kernels run on the host
	@for suite in $(EMULATED_SUITES); do CK_RUN_SUITE=$$suite \
		$(SUBMAKE) BUILD=$(BUILD)/emulated CUDA=emulated CFLAGS='-O2 -g1' test-c || exit; done

tidy/gpu/%: TIDY_FLAGS += $(EMULATOR_INCLUDES)

lint-cuda: ## clang-tidy on the kernels
	@$(SUBMAKE) --keep-going $(addprefix tidy-cuda/,$(filter %.cu %.cpp,$(FILES)))

tidy-cuda/%: %
	@report=$$(clang-tidy --quiet $< -- $(EMULATOR_CXXFLAGS) 2>&1) || \
		{ printf '%s\n' "$$report"; exit 1; }

.PHONY: test-emulated lint-cuda
