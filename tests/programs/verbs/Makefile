# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the programs that the tests run in guests. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/verbs)
BINDIR ?= /usr/local/bin
LIBDIR ?= /usr/local/lib
CFLAGS ?= -O2 -g
# rdma-core has had the flush operation since version 45.
HAVE_FLUSH := $(shell $(CC) $(CPPFLAGS) -E -include infiniband/verbs.h - < /dev/null | \
	grep -c -m 1 IBV_WR_FLUSH)
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
	-I. -I../../../uapi -DHAVE_FLUSH=$(HAVE_FLUSH) $(CPPFLAGS) $(CFLAGS)

SOURCES := $(filter-out inject.c changed_abi.c,$(wildcard *.c cases/*.c))
PROGRAMS := $(OUT)/sroce-verbs-test $(OUT)/sroce-inject
CHANGED_ABI := $(OUT)/sroce-changed-abi.so

.PHONY: all install

all: $(PROGRAMS) $(CHANGED_ABI)

install: all
	install -D -t $(DESTDIR)$(BINDIR) $(PROGRAMS)
	install -D -t $(DESTDIR)$(LIBDIR) $(CHANGED_ABI)

$(OUT)/sroce-verbs-test: $(SOURCES:%.c=$(OUT)/%.o)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -pthread

$(OUT)/sroce-inject: $(OUT)/inject.o
	$(CC) $(LDFLAGS) -o $@ $^

$(CHANGED_ABI): changed_abi.c Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

$(OUT)/%.o: %.c $(wildcard *.h) ../peer/ioctl.h Makefile \
	$(wildcard ../../../uapi/*.h ../../../provider/*.h ../../../provider/abi/*.h)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<
