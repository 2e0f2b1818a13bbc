# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the programs that drive the kernel's own consumers of verbs. Writes
# only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/consumers)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g

.PHONY: install

install: $(OUT)/sroce-rds-test $(OUT)/sroce-smc-test $(OUT)/sroce-mad-test
	install -D -t $(DESTDIR)$(BINDIR) $^

$(OUT)/sroce-smc-test: libraries = \
	$(shell pkg-config --cflags --libs libnl-genl-3.0) -pthread

$(OUT)/sroce-%-test: %.c Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		$(CFLAGS) $(LDFLAGS) -o $@ $< $(libraries)
