# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the tests' source of wrong packets. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/packets)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
	-I../../unit/include -iquote ../verbs -iquote ../../../kernel -DHAVE_FLUSH=0 \
	-fno-strict-aliasing $(CFLAGS)

WIRE := packet opcode
HARNESS := check completion exporters host memory mock_gpu pair post shared \
	transfer
NAMES := $(basename $(wildcard *.c)) $(WIRE) $(HARNESS)

vpath %.c ../verbs ../../../kernel/wire

.PHONY: install

install: $(OUT)/sroce-packets-test
	install -D -t $(DESTDIR)$(BINDIR) $<

$(OUT)/sroce-packets-test: $(NAMES:%=$(OUT)/%.o)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs

$(OUT)/%.o: %.c Makefile \
		$(wildcard *.h ../verbs/*.h ../../../kernel/wire/*.h ../../unit/include/linux/*.h)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<
