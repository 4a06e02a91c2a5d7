# The server: one binary with its pages, its migrations and the runner's archive inside.
SERVER_PACKAGES := $(CORE_PACKAGES) libmicrohttpd gnutls sqlite3 libsodium zlib libpq libcurl
SERVER_LIBS = $(call package_libs,$(SERVER_PACKAGES)) -pthread
SERVER_OBJECTS := $(call objects,$(filter-out server/main.c,$(call sources,server))) \
	$(BUILD)/obj/embedded.o $(BUILD)/obj/embedded_runner.o

$(BUILD)/obj/server/%.o: PACKAGES = $(SERVER_PACKAGES)
$(SERVER_OBJECTS) $(BUILD)/obj/server/main.o: | $(BUILD)/needs/server

$(BUILD)/obj/embedded.o: server/embed.sh server/base/embedded.h $(BUILD)/web.stamp schema $(wildcard schema/*)
	@mkdir -p $(@D)
	@echo "  embed web/ schema/"
	@server/embed.sh embedded_files $(BUILD) schema $(BUILD)/web | $(CC) -Iserver -x c -c - -o $@

# A server with a sanitizer hands out the plain build's runner.
SERVED_BUILD := $(if $(SANITIZE),build,$(BUILD))
ifneq ($(SERVED_BUILD),$(BUILD))
$(SERVED_BUILD)/dist/served.stamp:
	@env -i PATH="$$PATH" make $@
endif

$(BUILD)/obj/embedded_runner.o: server/embed.sh server/base/embedded.h $(SERVED_BUILD)/dist/served.stamp
	@mkdir -p $(@D)
	@server/embed.sh embedded_runner $(BUILD) $(SERVED_BUILD)/dist/served | $(CC) -Iserver -x c -c - -o $@

$(BUILD)/tailmark-server: $(BUILD)/obj/server/main.o $(SERVER_OBJECTS) $(CORE_OBJECTS)
	$(call link,$(SERVER_LIBS))

.PHONY: server
server: $(BUILD)/tailmark-server

DATA ?= data
LISTEN ?= 127.0.0.1:8080

.PHONY: run
run: all $(BUILD)/examples/demo $(BUILD)/examples/cache
	@exec server/run.sh $(BUILD) "$(DATA)" $(LISTEN)
