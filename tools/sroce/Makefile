# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs the sroce command. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/sroce)
PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

libnl = $(shell $(PKG_CONFIG) $(1) libnl-genl-3.0 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call libnl,--modversion),)
$(error libnl's headers were not found: install libnl-genl-3-dev and pkgconf)
endif
endif

OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c)))

SROCE_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes $(if $(filter 1,$(WERROR)),-Werror) \
	-D_GNU_SOURCE -I../../uapi $(call libnl,--cflags)

Q := $(if $(filter 1,$(V)),,@)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(OUT)/sroce

$(OUT)/sroce: $(OBJECTS)
	@echo "  LD      tools/sroce/sroce"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libnl,--libs)

$(OUT)/%.o: %.c Makefile
	@echo "  CC      tools/sroce/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(SROCE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

install: $(OUT)/sroce
	install -D -t "$(DESTDIR)$(SBINDIR)" $<

uninstall:
	rm -f "$(DESTDIR)$(SBINDIR)/sroce"

-include $(OBJECTS:.o=.d)
