# Sets GPU_OBJECTS and GPU_LIBS: the CUDA back end if nvcc is found and CUDA is not 0.
# CUDA=emulated runs the kernels on the host instead, for tests (see tests/emulator).
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
GPU_HOST_SOURCES := $(filter-out gpu/absent.c,$(wildcard gpu/*.c gpu/jpeg/*.c))
GPU_KERNEL_SOURCES := $(wildcard gpu/*.cu gpu/jpeg/*.cu)
GPU_OBJECTS := $(call objects,$(GPU_HOST_SOURCES)) $(GPU_KERNEL_SOURCES:%.cu=$(BUILD)/%.o)
# The files that only keep books need no CUDA, and are tested in every build.
WITHOUT_CUDA := $(call objects,gpu/absent.c gpu/cache.c gpu/memory_budget.c)
CUDA_RUNTIME :=
GPU_SYSTEM_LIBS :=
GPU_LIBS = $(CUDA_RUNTIME) $(GPU_SYSTEM_LIBS)

ifeq ($(CUDA),emulated)
GPU_OBJECTS := $(filter-out %/driver.o,$(GPU_OBJECTS))
else ifeq ($(CUDA),0)
GPU_OBJECTS := $(WITHOUT_CUDA)
else ifeq ($(NVCC),)
$(if $(CUDA),$(error CUDA=$(CUDA), but there is no nvcc on the PATH or in /usr/local/cuda/bin))
GPU_OBJECTS := $(WITHOUT_CUDA)
GPU_NOTICE := There is no nvcc on the PATH or in /usr/local/cuda/bin, so this build is for the CPU alone.
else
HAS_CUDA := 1
CUDA_MAJOR := $(shell $(NVCC) --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
# nvcc knows where its own headers and libraries are.
CUDA_FOLDERS := $(subst ",,$(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | \
	sed -n 's/^.\$$ \(INCLUDES\|LIBRARIES\)=//p'))
CUDA_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(CUDA_FOLDERS)))
CUDA_RUNTIME := $(filter-out %/stubs,$(filter -L%,$(CUDA_FOLDERS))) -lcudart_static
GPU_SYSTEM_LIBS := -ldl -lrt -lstdc++

# The kernels need compute capability 7.5.
KNOWN_ARCHS := $(filter-out 3% 5% 6% 70 72,$(subst sm_,,$(shell $(NVCC) --list-gpu-code)))
# Each runs on later devices of its generation too, except the Jetsons: Orin is 87, and Thor is 110,
# or 101 before CUDA 13. Any other device compiles the newest PTX that is not newer than itself.
ALL_ARCHS := $(filter 75 80 86 87 90 100 101 110 120,$(KNOWN_ARCHS))

# Unless CUDA_ARCHS chooses, the build is for the GPUs that are here, which is several times quicker.
ifndef CUDA_ARCHS
LOCAL_ARCHS := $(filter $(KNOWN_ARCHS), \
	$(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null)))
GPU_NOTICE := $(if $(LOCAL_ARCHS), \
	The kernels are for the GPU in this machine. CUDA_ARCHS=all builds them for every GPU., \
	No GPU that this nvcc supports was found. The kernels are for every GPU; CUDA=0 leaves them out.)
endif
SORTED_ARCHS := $(shell printf '%s\n' \
	$(patsubst all,$(ALL_ARCHS),$(or $(CUDA_ARCHS),$(LOCAL_ARCHS),all)) | sort -nu)
PTX_ARCHS := $(sort $(firstword $(SORTED_ARCHS)) $(lastword $(SORTED_ARCHS)))
NVCC_FLAGS := -std=c++17 -I. --fmad=false $(CPPFLAGS) \
	$(addprefix -Xcompiler ,$(POSITION_INDEPENDENT) -Wall -Wextra) \
	$(foreach arch,$(SORTED_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	$(foreach arch,$(PTX_ARCHS),-gencode arch=compute_$(arch),code=compute_$(arch)) \
	$(call if_warnings_fail,--Werror all-warnings)
ifeq ($(DEBUG),1)
NVCC_FLAGS += -G -g
else
# The tightest compression needs the driver of CUDA 12.4, and a build by CUDA 12 may run on older ones.
NVCC_FLAGS += -O2 -Xptxas --warn-on-spills,--warn-on-local-memory-usage -Xfatbin -compress-all \
	$(if $(filter-out 12,$(CUDA_MAJOR)),--compress-mode=size) $(if $(filter 1,$(LINEINFO)),-lineinfo)
endif
GPU_COMPILER := $(NVCC) $(NVCC_FLAGS)

$(BUILD)/gpu/%.o: ALL_CFLAGS += $(CUDA_CFLAGS)

$(BUILD)/%.o: %.cu $(FLAGS_STAMP)
	@mkdir -p $(@D)
	$(call announce,NVCC,$<)$(GPU_COMPILER) -MMD -MP -c $< -o $@
endif

# Another toolkit or architecture rebuilds these objects alone.
GPU_FLAGS_STAMP := $(BUILD)/gpu-flags
SAY_GPU_NOTICE = $(if $(GPU_NOTICE),echo '$(strip $(GPU_NOTICE))' >&2)
$(GPU_OBJECTS): $(GPU_FLAGS_STAMP)

$(GPU_FLAGS_STAMP): FORCE
	$(call record,$(or $(GPU_COMPILER),$(GPU_NOTICE),CUDA=$(CUDA)),$(SAY_GPU_NOTICE))
