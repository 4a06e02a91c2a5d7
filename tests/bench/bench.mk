# `make bench` runs every tests/bench/bench_*.py, one at a time; `make bench BENCH=store` runs one.
# HISTORIES gives a file to the script that BENCH names: changes, gate or suites.
BENCH ?= $(patsubst tests/bench/bench_%.py,%,$(sort $(wildcard tests/bench/bench_*.py)))
BENCH_AIDS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))

$(BUILD)/obj/tests/bench/%.o: PACKAGES = $(SERVER_PACKAGES)
$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(CORE_OBJECTS)
	$(call link,$(SERVER_LIBS))

.PHONY: bench
bench: all examples $(BENCH_AIDS) $(WEB_TOOLS) | $(BUILD)/needs/test $(BUILD)/needs/bench
	@unset MAKEFLAGS; for name in $(BENCH); do echo "== $$name"; $(PYTHON) -B tests/bench/bench_$$name.py $(HISTORIES) || exit; done
