JPEG_CORPUS_SOURCES := tests/codec/jpeg_corpus.c tests/support/jpeg_maker.c \
	tests/support/jpeg_damage.c codec/jpeg_segments.c core/cancel.c core/status.c

$(BUILD)/jpeg-corpus: $(call objects,$(JPEG_CORPUS_SOURCES))
	$(LINK) $^ $(PACKAGE_LIBS) -o $@

test-python test-programs bench-programs: $(BUILD)/jpeg-corpus
