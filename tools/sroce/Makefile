# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs the sroce command. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/sroce)
PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

libraries = $(shell $(PKG_CONFIG) $(1) libnl-genl-3.0 librdmacm libibverbs 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call libraries,--modversion),)
$(error headers are missing: install libnl-genl-3-dev, librdmacm-dev and pkgconf)
endif
endif

PROVIDER_DIR ?= $(shell $(PKG_CONFIG) --variable=libdir libibverbs)/libibverbs
MANUAL := $(PREFIX)/share/man/man8/sroce.8
COMPLETION := $(PREFIX)/share/bash-completion/completions/sroce
UNIT := $(PREFIX)/lib/systemd/system/sroce@.service

include ../common/parse.mk

OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c doctor/*.c))) \
	$(PARSE_OBJECTS)

SROCE_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes $(if $(filter 1,$(WERROR)),-Werror) \
	-D_GNU_SOURCE -DPROVIDER_DIR='"$(PROVIDER_DIR)"' -I../../uapi \
	-I../common $(call libraries,--cflags)

Q := $(if $(filter 1,$(V)),,@)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(OUT)/sroce

$(OUT)/sroce: $(OBJECTS)
	@echo "  LD      tools/sroce/sroce"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,--libs)

$(OUT)/%.o: %.c Makefile
	@echo "  CC      tools/sroce/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(SROCE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

install: $(OUT)/sroce
	install -D -t "$(DESTDIR)$(SBINDIR)" $<
	install -D -m 644 sroce.8 "$(DESTDIR)$(MANUAL)"
	install -D -m 644 completion.sh "$(DESTDIR)$(COMPLETION)"
	sed 's|@SBINDIR@|$(SBINDIR)|' sroce@.service.in > $(OUT)/sroce@.service
	install -D -m 644 $(OUT)/sroce@.service "$(DESTDIR)$(UNIT)"

uninstall:
	rm -f $(foreach file,$(SBINDIR)/sroce $(MANUAL) $(COMPLETION) $(UNIT),\
		"$(DESTDIR)$(file)")

-include $(OBJECTS:.o=.d)
