TEST_SOURCES += tests/equivalence/match_trial.c

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_RUN ?= qemu-aarch64 -L /usr/aarch64-linux-gnu
STANDALONE_SOURCES := tests/equivalence/standalone.c $(wildcard core/*.c cpu/*.c cpu/simd/*.c) \
	$(addprefix tests/support/,pictures.c fixture_parts.c scenarios.c fixture.c fixture_compare.c \
		fixture_flow.c stereo_scene.c)

$(BUILD)/equivalence: $(call objects,$(STANDALONE_SOURCES))
	$(LINK) $^ -lm -pthread -o $@

test-aarch64: $(BUILD)/equivalence ## NEON against the plain C, and ARM against this machine, in qemu
	+@$(SUBMAKE) BUILD=$(BUILD)/aarch64 CUDA=0 CC='$(AARCH64_CC)' $(BUILD)/aarch64/equivalence
	$(BUILD)/equivalence > $(BUILD)/digests
	CORNERD_SIMD=neon $(AARCH64_RUN) $(BUILD)/aarch64/equivalence > $(BUILD)/aarch64/digests
	diff $(BUILD)/digests $(BUILD)/aarch64/digests

.PHONY: test-aarch64
