# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the simulation around the module's own cc/. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/unit/sim)
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -Wall -Wextra $(if $(WERROR),-Werror) -I../include \
	-iquote ../../../kernel $(CFLAGS)

.PHONY: run

run: $(OUT)/sroce-sim
	@$<

$(OUT)/sroce-sim: $(wildcard *.[ch] ../include/*/* ../../../kernel/cc/*.[ch]) \
		Makefile
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm
