# The benchmarks that need a GPU. nvJPEG is only a baseline, built where the toolkit has it.
has_header = $(shell echo | $(CC) $(CUDA_CFLAGS) $(CPPFLAGS) -include $(1) -E - >/dev/null 2>&1 && echo 1)
GPU_BENCHES = kernels decode $(if $(call has_header,nvjpeg.h),nvjpeg)
GPU_BENCH_OBJECTS := $(call objects,bench/gpu/rate.c bench/gpu/timing.c)
ON_PHOTOS = photos=$$(bench/list-photos $(PHOTOS)) && printf '%s\n' "$$photos" | xargs -d '\n'

$(call objects,$(wildcard bench/gpu/*.c)): $(GPU_FLAGS_STAMP)
$(BUILD)/bench/gpu/%.o: ALL_CFLAGS += $(CUDA_CFLAGS)
$(BUILD)/gpu_nvjpeg_bench: GPU_LIBS += -lnvjpeg

$(BUILD)/gpu_%_bench: $(BUILD)/bench/gpu/%_bench.o $(GPU_BENCH_OBJECTS) $(BUILD)/libbench.a \
		$(BUILD)/libinternal.a
	$(LINK) $^ $(LIBS) -o $@

# The linter's packages bring nvJPEG's header, which a toolkit may lack.
tidy/bench/gpu/%: TIDY_FLAGS += $(CUDA_CFLAGS) $(addprefix -isystem ,$(CUPTI_FOLDER)/include \
	$(wildcard $(VENV)/lib/python*/site-packages/nvidia/cu13/include))
UNTIDIED_FILES := $(if $(HAS_CUDA),,bench/gpu/%)

# CUPTI lies with the runtime in some toolkits, and under extras/ in others.
CUPTI_FOLDER = $(dir $(realpath $(NVCC)))../extras/CUPTI
CUPTI_LIBRARY_FLAGS = $(filter -L%,$(GPU_LIBS)) -L$(CUPTI_FOLDER)/lib64

$(BUILD)/tracer.so: bench/gpu/tracer.c
	$(call announce,CC,$<)$(CC) $(LANGUAGE_FLAGS) $(WARNINGS) $(CUDA_CFLAGS) \
		-isystem $(CUPTI_FOLDER)/include -O2 -fPIC -shared $< \
		$(CUPTI_LIBRARY_FLAGS) $(CUPTI_LIBRARY_FLAGS:-L%=-Wl,-rpath,%) -lcupti -o $@

gpu-bench-programs:
	+@$(SUBMAKE) $(GPU_BENCHES:%=$(BUILD)/gpu_%_bench)

bench-gpu: gpu-bench-programs ## kernel times by stage and the decode rate, on PHOTOS=folder
	@for name in $(GPU_BENCHES); do \
		$(ON_PHOTOS) $(BUILD)/gpu_$${name}_bench || exit; done

trace: $(BUILD)/cornerd $(BUILD)/tracer.so ## check a CUPTI trace of 1,000 requests, on PHOTOS=folder
	@scripts/install-python $(VENV) test
	@$(ON_PHOTOS) $(VENV)/bin/python bench/gpu/trace.py $^

.PHONY: gpu-bench-programs bench-gpu trace
