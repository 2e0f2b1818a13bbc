# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the tests' source of RC traffic. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/flows)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g

.PHONY: install

install: $(OUT)/sroce-flows
	install -D -t $(DESTDIR)$(BINDIR) $<

$(OUT)/sroce-flows: flows.c Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		$(CFLAGS) $(LDFLAGS) -o $@ $< -libverbs
