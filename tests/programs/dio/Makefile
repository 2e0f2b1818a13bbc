# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds libsroce-dio's tests against the installed library, as a user would.

OUT ?= $(abspath ../../../build/tests/programs/dio)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g

HEADERS := $(wildcard *.h) ../../../tools/dio/sroce-dio.h ../../../tools/dio/lib/nvme.h
PROGRAMS := $(OUT)/sroce-dio-test $(OUT)/sroce-dio-lend

.PHONY: install

install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(BINDIR) $^

$(OUT)/sroce-dio-test: $(filter-out lend.c,$(wildcard *.c)) $(HEADERS)
$(OUT)/sroce-dio-lend: lend.c ../peer/ioctl.h

$(PROGRAMS): Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		$(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.c,$^) \
		$$(pkg-config --cflags --libs sroce-dio librdmacm libibverbs)
