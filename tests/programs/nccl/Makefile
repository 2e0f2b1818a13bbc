# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the driver for NCCL's transport. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/nccl)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	$(if $(WERROR),-Werror) $(CPPFLAGS) $(CFLAGS)

.PHONY: install

install: $(OUT)/sroce-nccl-test
	install -D -t $(DESTDIR)$(BINDIR) $^

$(OUT)/sroce-nccl-test: $(wildcard *.c *.h) ../peer/ioctl.h Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)
