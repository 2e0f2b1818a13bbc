# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

BUILD ?= build
JOBS ?= $(shell nproc)

LAB := PYTHONPATH=$(CURDIR)/tests python3 -B -m lab
LAB_GUESTS = $(if $(GUESTS),--guests '$(GUESTS)')
PYTEST = python3 -m pytest tests $(if $(GUESTS),--guests '$(GUESTS)')

# $(call part,FOLDER): make in FOLDER, with its products under $(BUILD).
part = $(MAKE) --no-print-directory -C $(1) OUT=$(abspath $(BUILD))/$(1)

.PHONY: all install install-tests test guest-script

all install install-tests:

test:
	@$(LAB) $(LAB_GUESTS) $(PYTEST) $(ARGS)

guest-script:
	@$(LAB) --guests $(GUEST) python3 -m lab.script $(GUEST) $(ARGS)
