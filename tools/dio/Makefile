# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs libsroce-dio and sroce-dio. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/dio)
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

VERSION := 1.0
SONAME := libsroce-dio.so.$(basename $(VERSION))
LIBRARY := libsroce-dio.so.$(VERSION)

rdma = $(shell $(PKG_CONFIG) $(1) librdmacm libibverbs 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call rdma,--modversion),)
$(error librdmacm's headers were not found: install librdmacm-dev and pkgconf)
endif
endif

objects_of = $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard $(1)/*.c)))
LIB_OBJECTS := $(call objects_of,lib)
COMMAND_OBJECTS := $(call objects_of,command)

DIO_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fPIC -I. \
	-Wall -Wextra -Wshadow -Wmissing-prototypes $(call rdma,--cflags) \
	$(if $(filter 1,$(WERROR)),-Werror)

Q := $(if $(filter 1,$(V)),,@)

# Whoever unpacks a staged tree runs it, and only root can.
ldconfig = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(OUT)/sroce-dio $(OUT)/$(LIBRARY)

$(OUT)/$(LIBRARY): $(LIB_OBJECTS) lib/exports.map
	@echo "  LD      tools/dio/$(LIBRARY)"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIB_OBJECTS) \
		-Wl,-soname,$(SONAME),--version-script,lib/exports.map,-z,defs \
		$(call rdma,--libs)

# With the library inside it, the command runs from any folder.
$(OUT)/sroce-dio: $(COMMAND_OBJECTS) $(LIB_OBJECTS)
	@echo "  LD      tools/dio/sroce-dio"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call rdma,--libs)

$(OUT)/%.o: %.c Makefile
	@echo "  CC      tools/dio/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(DIO_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-dio
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" sroce-dio.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(OUT)/$(LIBRARY)
	ln -sf $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libsroce-dio.so"
	sed -e 's|@VERSION@|$(VERSION)|; s|@LIBDIR@|$(LIBDIR)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' lib/sroce-dio.pc.in \
		> $(OUT)/sroce-dio.pc
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/pkgconfig" $(OUT)/sroce-dio.pc
	$(ldconfig)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/sroce-dio" \
		"$(DESTDIR)$(INCLUDEDIR)/sroce-dio.h" \
		$(foreach file,$(LIBRARY) $(SONAME) libsroce-dio.so \
		pkgconfig/sroce-dio.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	$(ldconfig)

-include $(LIB_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
