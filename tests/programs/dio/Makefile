# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds libsroce-dio's tests against the installed library, as a user would.

OUT ?= $(abspath ../../../build/tests/programs/dio)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g

DIO := ../../../tools/dio
HEADERS := $(wildcard *.h) $(DIO)/sroce-dio.h $(DIO)/nvme/nvme.h
PROGRAMS := $(addprefix $(OUT)/sroce-dio-,test lend rate nfs-replies)
PACKAGES = sroce-dio librdmacm libibverbs

.PHONY: install

install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(BINDIR) $^

$(OUT)/sroce-dio-test: $(filter-out lend.c rate.c nfs_replies.c,\
	$(wildcard *.c)) $(HEADERS)
$(OUT)/sroce-dio-lend: lend.c ../peer/ioctl.h
$(OUT)/sroce-dio-rate: rate.c $(HEADERS)

# No mount can be made on its mock server, so it has the library's NFS inside it.
$(OUT)/sroce-dio-nfs-replies: nfs_replies.c $(wildcard $(DIO)/nfs/* $(DIO)/lib/*.h) \
	$(addprefix $(DIO)/lib/,fabric.c route.c util.c)
$(OUT)/sroce-dio-nfs-replies: PACKAGES = librdmacm libibverbs libtirpc
$(OUT)/sroce-dio-nfs-replies: INCLUDES = -I$(DIO) -I$(DIO)/../common

$(PROGRAMS): Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		$(INCLUDES) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.c,$^) \
		$$(pkg-config --cflags --libs $(PACKAGES))
