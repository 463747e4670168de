# Each bench/NAME_bench.c becomes build/NAME_bench. Other C files there are shared among them.
PHOTOS ?= docs/samples
BENCH_SOURCES := $(wildcard bench/*_bench.c)
BENCH_PROGRAMS := $(patsubst bench/%.c,$(BUILD)/%,$(BENCH_SOURCES))

ifneq ($(and $(filter 1,$(DEBUG))$(SANITIZE),$(filter bench bench-%,$(MAKECMDGOALS))),)
$(error Timings of a debug or sanitizer build mislead: leave out DEBUG=1 and SANITIZE)
endif

$(BUILD)/libbench.a: $(call objects,$(filter-out $(BENCH_SOURCES),$(wildcard bench/*.c)))
	@mkdir -p $(@D)
	$(archive)

$(BUILD)/%_bench: $(BUILD)/bench/%_bench.o $(BUILD)/libbench.a $(BUILD)/libinternal.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/http_alone: $(BUILD)/bench/baselines/http_alone.o
	$(LINK) $^ $(PACKAGE_LIBS) -o $@

bench-programs: $(BENCH_PROGRAMS) $(BUILD)/http_alone

bench: $(BUILD)/cornerd $(BENCH_PROGRAMS) ## all benchmarks that this machine can run, on PHOTOS=folder
	@command -v wrk >/dev/null || scripts/install-packages bench
	@scripts/with-server $(BUILD)/cornerd bench/run '$(BENCH_PROGRAMS)' $(PHOTOS)

.PHONY: bench bench-programs
