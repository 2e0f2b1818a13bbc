# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the module's CRC engines for user space. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/unit/crc)
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -Wall -Wextra $(if $(WERROR),-Werror) -I../include \
	-iquote ../../../kernel -fno-strict-aliasing $(CPPFLAGS) $(CFLAGS)
ARCH_NAME := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)
LIBS_x86 := -ldeflate -lisal

.PHONY: check bench install

check bench: $(OUT)/sroce-crc
	@$< $@

install: $(OUT)/sroce-crc
	install -D -t $(DESTDIR)/usr/local/bin $^

$(OUT)/sroce-crc: crc.c $(wildcard ../../../kernel/wire/crc_$(ARCH_NAME)*) Makefile
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBS_$(ARCH_NAME))
