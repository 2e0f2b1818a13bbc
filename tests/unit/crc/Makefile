# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the module's CRC engines for user space. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/unit/crc)
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -Wall -Wextra $(if $(WERROR),-Werror) -I../include \
	-iquote ../../../kernel -fno-strict-aliasing $(CFLAGS)

.PHONY: check bench

check bench: $(OUT)/sroce-crc
	@$< $@

$(OUT)/sroce-crc: crc.c $(wildcard ../../../kernel/wire/crc_x86*) Makefile
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -ldeflate -lisal
