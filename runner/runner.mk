# The runner: the CLI, what it starts, libtailmark and the examples.
RUNNER_PACKAGES := $(CORE_PACKAGES) expat zlib
RUNNER_LIBS = $(call package_libs,$(RUNNER_PACKAGES)) -lcsv
SPAWN_SOURCES := $(call sources,runner/process/spawn)
RUNNER_OBJECTS := $(call objects,$(filter-out $(SPAWN_SOURCES),\
	$(call sources,$(addprefix runner/,history ci measure import git client process lib))))

# libcurl is loaded on first use, so only its header is needed here.
$(BUILD)/obj/runner/client/%.o: PACKAGES += libcurl

# The CLI finds these parts relative to itself.
PARTS := $(BUILD)/libexec/tailmark
PYTHON_PARTS := $(patsubst runner/%,$(PARTS)/%,$(wildcard runner/python/tailmark_worker.py runner/python/tailmark/*.py))
RUNNER_PARTS := $(PARTS)/tailmark-spawn $(PARTS)/python/tailmark/_tailmark.so $(PYTHON_PARTS)

$(BUILD)/tailmark: $(call objects,$(call sources,runner/cli)) $(RUNNER_OBJECTS) $(CORE_OBJECTS) | $(RUNNER_PARTS)
	$(call link,$(RUNNER_LIBS))

# What runs inside a measurement uses libc and libm alone, and never a sanitizer.
LIBRARY_SOURCES := $(shell cat runner/lib/sources.txt)
plain_objects = $(patsubst %.c,$(BUILD)/obj/plain/%.o,$(1))
LIBRARY_OBJECTS := $(call plain_objects,$(wildcard $(addprefix runner/,$(LIBRARY_SOURCES))))
PLAIN_FLAGS = $(filter-out $(SANITIZE_FLAGS),$(CODE_FLAGS)) -O2 -fno-lto
OBJCOPY ?= objcopy

$(BUILD)/obj/plain/%.o: %.c | $(BUILD)/needs/runner
	@mkdir -p $(@D)
	@echo "  cc $< (library)"
	@$(CC) $(LANGUAGE_FLAGS) $(CPPFLAGS) $(PLAIN_FLAGS) -fPIC -fno-plt -fno-semantic-interposition -MMD -MP -c $< -o $@

# One object in which only tailmark_* is global, so that no name can collide with a user's.
$(BUILD)/obj/plain/tailmark.o: $(LIBRARY_OBJECTS)
	@$(LD) -r -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='tailmark_*' $@

$(BUILD)/libtailmark.a: $(BUILD)/obj/plain/tailmark.o
	@echo "  ar $@"
	@rm -f $@ && $(AR) rcs $@ $<

$(PARTS)/python/tailmark/_tailmark.so: $(BUILD)/obj/plain/tailmark.o
	@mkdir -p $(@D)
	@$(CC) $(PLAIN_FLAGS) $(LDFLAGS) -shared -o $@ $< -lm

$(PARTS)/python/%.py: runner/python/%.py
	@install -D -m 644 $< $@

$(PARTS)/tailmark-spawn: $(call plain_objects,$(SPAWN_SOURCES)) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	@echo "  link $@"
	@$(CC) $(PLAIN_FLAGS) $(LDFLAGS) -static-pie -o $@ $^ -lm

EXAMPLES := $(patsubst runner/examples/%.c,$(BUILD)/examples/%,$(wildcard runner/examples/*.c))
$(BUILD)/examples/compression: EXAMPLE_LIBS := -lz

$(BUILD)/examples/%: $(BUILD)/obj/plain/runner/examples/%.o $(BUILD)/libtailmark.a
	@mkdir -p $(@D)
	@echo "  link $@"
	@$(CC) $(PLAIN_FLAGS) $(LDFLAGS) -o $@ $< -L$(BUILD) -ltailmark $(EXAMPLE_LIBS) -lm

.PHONY: runner examples
runner: $(BUILD)/tailmark $(BUILD)/libtailmark.a
examples: $(EXAMPLES)
