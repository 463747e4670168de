TEST_SOURCES += tests/library/user.c

$(BUILD)/caller: $(BUILD)/tests/library/caller.o $(BUILD)/libcornerd.so | all
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN' -o $@

# The example is built against this copy.
installed-for-tests: all
	+@$(RM) -r $(BUILD)/installed && $(SUBMAKE) -s install DESTDIR= \
		PREFIX=$(abspath $(BUILD))/installed LIBDIR=$(abspath $(BUILD))/installed/lib

test-programs test-python: $(BUILD)/caller installed-for-tests

.PHONY: installed-for-tests
