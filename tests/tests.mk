# Tests and lint.
PYTHON ?= /usr/bin/python3
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/unit/parts.a: $(CORE_OBJECTS) $(RUNNER_OBJECTS)
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/unit/parts.a
	$(call link,$(RUNNER_LIBS))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)
