# Which groups of .ci/needs each goal uses, so that one command installs all that it lacks.
NEEDS_all := runner server web
NEEDS_server := $(NEEDS_all)
NEEDS_run := $(NEEDS_all)
NEEDS_install := $(NEEDS_all)
NEEDS_install-server := $(NEEDS_all)
NEEDS_deb := $(NEEDS_all) deb
NEEDS_test := $(NEEDS_all) test $(if $(WITH_LINT),lint)
NEEDS_test-browser := $(NEEDS_test)
NEEDS_test-forges := $(NEEDS_test)
NEEDS_test-packages := $(NEEDS_deb) root
NEEDS_lint := $(NEEDS_test) lint
NEEDS_bench := $(NEEDS_test) bench
NEEDS_fuzz := $(NEEDS_all) fuzz

SPACE := $() $()
GOAL_NEEDS := $(sort $(foreach goal,$(or $(MAKECMDGOALS),all),$(NEEDS_$(goal))))
ifneq ($(GOAL_NEEDS),)
$(addprefix $(BUILD)/needs/,$(GOAL_NEEDS)): | $(BUILD)/needs/$(subst $(SPACE),+,$(GOAL_NEEDS))
endif
