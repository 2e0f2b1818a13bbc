# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds a mock libcuda, and the programs that use it, against NVIDIA's headers.
# In a guest that lacks those, it does nothing. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/cuda)
BINDIR ?= /usr/local/bin
LIBDIR ?= /usr/local/lib
CUDA_HEADERS ?= /opt/cuda/targets/x86_64-linux/include
CFLAGS ?= -O2 -g

MOCK := $(OUT)/libcuda.so.1
PROGRAMS := $(addprefix $(OUT)/,sroce-dio-cuda-test sroce-cufile-test sroce-cufile-dlopen)

.PHONY: install

ifeq ($(wildcard $(CUDA_HEADERS)/cufile.h),)
install:
	@:
else
install: $(MOCK) $(PROGRAMS)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR)/sroce-mock-cuda $(MOCK)
	install -D -t $(DESTDIR)$(BINDIR) $(PROGRAMS)
endif

$(MOCK): $(wildcard mock/*) ../peer/ioctl.h
$(MOCK): OPTIONS = -shared -fPIC -Wl,-soname=$(@F)
$(PROGRAMS): rig.c rig.h $(MOCK)
$(OUT)/sroce-dio-cuda-test: dio.c ../../../tools/dio/sroce-dio.h
$(OUT)/sroce-dio-cuda-test: OPTIONS = $(MOCK) $$(pkg-config --cflags --libs sroce-dio)
$(OUT)/sroce-cufile-test: $(wildcard cufile/*)
$(OUT)/sroce-cufile-test: OPTIONS = $(MOCK) -L$(LIBDIR)/sroce/cufile -lcufile
$(OUT)/sroce-cufile-dlopen: dlopen.c
$(OUT)/sroce-cufile-dlopen: OPTIONS = $(MOCK)

$(MOCK) $(PROGRAMS): Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		-isystem $(CUDA_HEADERS) $(CFLAGS) $(LDFLAGS) -pthread -o $@ \
		$(filter %.c,$^) $(OPTIONS)
