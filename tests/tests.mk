# Tests and lint.
PYTHON ?= /usr/bin/python3
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
PURE_SERVER_OBJECTS := $(call objects,$(call sources,server/stats server/store/codec))

$(BUILD)/unit/parts.a: $(CORE_OBJECTS) $(RUNNER_OBJECTS) $(PURE_SERVER_OBJECTS)
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/unit/parts.a
	$(call link,$(RUNNER_LIBS))

.PHONY: test-programs test
test-programs: all examples $(UNIT_TESTS)

# `make test STAGES="plain browser"` runs some of the stages that tests/run.py lists.
test: test-programs | $(BUILD)/needs/test
	@$(PYTHON) tests/run.py $(STAGES)

C_SOURCES = $(call sources,runner server tests/unit tests/bench tests/fuzz)
C_FILES = $(C_SOURCES) $(shell find runner server tests/unit tests/bench tests/fuzz -name '*.h' 2>/dev/null)
SCRIPTS = .ci/run .ci/needs $(shell find runner server tests .packaging -name '*.sh' 2>/dev/null)
LINT_FLAGS = $(LANGUAGE_FLAGS) $(call package_flags,$(SERVER_PACKAGES) $(RUNNER_PACKAGES))

.PHONY: lint lint-c lint-format lint-scripts format
lint: lint-format lint-scripts lint-web lint-c
lint-c: $(patsubst %,$(BUILD)/lint/%.ok,$(C_SOURCES))

$(BUILD)/lint/%.ok: % .clang-tidy | $(BUILD)/needs/runner $(BUILD)/needs/server $(BUILD)/needs/lint
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) -Werror -O2 -MMD -MP -MF $(BUILD)/lint/$*.d -MT $@ -S -o /dev/null $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@

lint-format: | $(BUILD)/needs/lint
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts: | $(BUILD)/needs/lint $(BUILD)/needs/test
	$(PYTHON) -m flake8 runner tests
	MYPYPATH=runner/python $(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(shell find runner -name '*.py')
	shellcheck $(SCRIPTS)

format: format-web | $(BUILD)/needs/lint
	@clang-format -i $(C_FILES)
