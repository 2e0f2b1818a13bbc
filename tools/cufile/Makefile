# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs libcufile, after ../dio. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/cufile)
NAME := cufile
ABI_VERSION := 0.0

include ../library.mk

OUR_CFLAGS += -I../dio -Wshadow

DIO_VERSION := $(shell sed -n 's/^ABI_VERSION := //p' ../dio/Makefile)
DIO := $(abspath $(OUT)/../dio/libsroce-dio.so.$(DIO_VERSION))
# The loader does not search here, so NVIDIA's library stays the default.
HIDDEN := $(DESTDIR)$(LIBDIR)/sroce/cufile

# It cannot be unloaded, because its thread never ends.
LINK_OPTIONS = -shared -pthread -Wl,-soname=$(SONAME),-z,nodelete,--as-needed \
	-Wl,--enable-new-dtags,-rpath,'$$ORIGIN/../..'

$(OUT)/$(LIBRARY): $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c))) \
		exports.map $(DIO)
	$(call link,$(LINK_OPTIONS) $(DIO))

install: all
	install -D -m 644 -t "$(HIDDEN)" $(OUT)/$(LIBRARY)
	ln -sf $(LIBRARY) "$(HIDDEN)/$(SONAME)"
	ln -sf $(SONAME) "$(HIDDEN)/lib$(NAME).so"

uninstall:
	rm -f $(foreach file,$(LIBRARY) $(SONAME) lib$(NAME).so,"$(HIDDEN)/$(file)")
	[ ! -d "$(HIDDEN)" ] || rmdir --ignore-fail-on-non-empty "$(HIDDEN)" \
		"$(DESTDIR)$(LIBDIR)/sroce"
