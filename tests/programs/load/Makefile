# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the programs that put load on a link. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/load)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
	$(CFLAGS)

PROGRAMS := $(addprefix $(OUT)/sroce-,load stream objects cycles watch-queue)

.PHONY: all install

all: $(PROGRAMS)

install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(BINDIR) $^

$(OUT)/sroce-load: $(addprefix $(OUT)/,main.o parse.o connect.o run.o \
		checked.o)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs

$(OUT)/sroce-stream: $(addprefix $(OUT)/,stream.o stream_rdma.o stream_tcp.o \
		parse.o cm.o)
	$(CC) $(LDFLAGS) -o $@ $^ -lrdmacm -libverbs

$(OUT)/sroce-objects: $(addprefix $(OUT)/,objects.o connect.o)
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs

$(OUT)/sroce-cycles: $(addprefix $(OUT)/,cycles.o cm.o)
	$(CC) $(LDFLAGS) -o $@ $^ -lrdmacm -libverbs

$(OUT)/sroce-watch-queue: $(OUT)/watch_queue.o
	$(CC) $(LDFLAGS) -o $@ $^

$(OUT)/%.o: %.c $(wildcard *.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -c -o $@ $<
