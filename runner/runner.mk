# The runner: the CLI and libtailmark.
RUNNER_PACKAGES := $(CORE_PACKAGES) expat zlib
RUNNER_LIBS = $(call package_libs,$(RUNNER_PACKAGES)) -lcsv
RUNNER_OBJECTS := $(call objects,$(call sources,runner/measure runner/import runner/client))

# libcurl is loaded on first use, so only its header is needed here.
$(BUILD)/obj/runner/client/%.o: PACKAGES += libcurl

$(BUILD)/tailmark: $(call objects,$(call sources,runner/cli)) $(RUNNER_OBJECTS) $(CORE_OBJECTS)
	$(call link,$(RUNNER_LIBS))

.PHONY: runner
runner: $(BUILD)/tailmark
