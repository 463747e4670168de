TEST_SOURCES += tests/library/user.c

$(call objects,$(wildcard tests/library/*.c)): $(GPU_FLAGS_STAMP)
ifneq ($(HAS_CUDA)$(filter emulated,$(CUDA)),)
$(BUILD)/tests/library/%.o: ALL_CFLAGS += -DHAS_CUDA $(if $(HAS_CUDA),$(CUDA_CFLAGS),$(EMULATOR_INCLUDES))
endif
tidy/tests/library/%: TIDY_FLAGS += -DHAS_CUDA $(EMULATOR_INCLUDES)

$(BUILD)/caller: $(BUILD)/tests/library/caller.o $(BUILD)/libcornerd.so | all
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN' -o $@

# The example is built against this copy.
installed-for-tests: all
	+@$(RM) -r $(BUILD)/installed && $(SUBMAKE) -s install DESTDIR= \
		PREFIX=$(abspath $(BUILD))/installed LIBDIR=$(abspath $(BUILD))/installed/lib

test-programs test-python: $(BUILD)/caller installed-for-tests

.PHONY: installed-for-tests
