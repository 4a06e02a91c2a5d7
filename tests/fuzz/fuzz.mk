# `make fuzz` runs each target of targets.c for FUZZ_SECONDS; `make fuzz FUZZ="json import"` runs some.
# An input that fails is saved in tests/fuzz/inputs/TARGET/, where `make test` replays it.
FUZZ ?= $(notdir $(wildcard tests/fuzz/inputs/*))
FUZZ_SECONDS ?= 20
FUZZ_BUILD := build/fuzz
FUZZ_OBJECTS := $(call objects,$(filter-out tests/fuzz/replay.c,$(wildcard tests/fuzz/*.c))) $(SERVER_OBJECTS)
# The input answers in place of git and of a suite's process.
FUZZ_STAND_INS := $(foreach name,git_call worker_start worker_ask worker_check_in_time worker_stop worker_free,\
	-Xlinker --wrap=$(name))

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(CORE_OBJECTS) $(BUILD)/unit/parts.a
	$(call link,-fsanitize=fuzzer $(FUZZ_STAND_INS) $(RUNNER_LIBS) $(SERVER_LIBS))

$(BUILD)/fuzz-replay: $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_OBJECTS) $(CORE_OBJECTS) $(BUILD)/unit/parts.a
	$(call link,$(FUZZ_STAND_INS) $(RUNNER_LIBS) $(SERVER_LIBS))

test-programs: $(BUILD)/fuzz-replay

.PHONY: fuzz fuzzer $(addprefix fuzz-,$(FUZZ))
fuzz: $(addprefix fuzz-,$(FUZZ))

fuzzer: | $(BUILD)/needs/fuzz
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address,undefined CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link' \
		$(FUZZ_BUILD)/fuzzer

$(addprefix fuzz-,$(FUZZ)): fuzz-%: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@FUZZ_TARGET=$* G_SLICE=always-malloc TMPDIR=/dev/shm $(FUZZ_BUILD)/fuzzer -max_total_time=$(FUZZ_SECONDS) \
		-max_len=8192 -timeout=60 -report_slow_units=60 -dict=tests/fuzz/words.dict \
		-artifact_prefix=tests/fuzz/inputs/$*/ $(FUZZ_BUILD)/corpus/$* tests/fuzz/inputs/$* \
		$(if $(filter json import,$*),tests/fixtures/formats) \
		2>$(FUZZ_BUILD)/$*.log || { grep -v '^#[0-9]' $(FUZZ_BUILD)/$*.log | tail -n 80 >&2; exit 1; }
	@echo "  $*: $$(tail -n 1 $(FUZZ_BUILD)/$*.log)"
