# Builds with the oldest and the newest CUDA that the README names, fetched from conda-forge.
OLDEST_CUDA := 12.0
NEWEST_CUDA := 13.2
TOOLKITS := $(BUILD)/toolkits

$(TOOLKITS)/cuda-%/bin/nvcc:
	@scripts/install-tools $(TOOLKITS)/cuda-$* cuda-version=$* cuda-nvcc-impl cuda-cudart-dev

# NVTX is only headers, which fit every toolkit; the package is not there for all of them.
$(TOOLKITS)/nvtx/targets:
	@scripts/install-tools $(@D) cuda-nvtx-dev

with-cuda-%: $(TOOLKITS)/cuda-%/bin/nvcc $(TOOLKITS)/nvtx/targets
	@$< --version | grep release
	+@$(SUBMAKE) BUILD=$(BUILD)/cuda-$* CUDA=1 NVCC=$(abspath $<) WERROR=1 CFLAGS=-O1 \
		CPPFLAGS="-isystem $$(echo $(TOOLKITS)/nvtx/targets/*/include)" all

# Every architecture is built by the newest. The oldest builds its first, its last, and Orin's.
with-cuda-$(NEWEST_CUDA): export CUDA_ARCHS := all
with-cuda-$(OLDEST_CUDA): export CUDA_ARCHS := 75 87 90

check-toolkits: with-cuda-$(OLDEST_CUDA) with-cuda-$(NEWEST_CUDA) ## build with the oldest and the newest CUDA; a spill fails

.PHONY: check-toolkits
.PRECIOUS: $(TOOLKITS)/cuda-%/bin/nvcc
