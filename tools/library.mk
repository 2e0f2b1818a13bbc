# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the Makefiles of the libraries on RDMA CM share. Each first sets OUT,
# ABI_VERSION and NAME, for NAME.h, libNAME.so.ABI_VERSION and lib/NAME.pc.in.

include ../version.mk
include ../common/parse.mk

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

FOLDER := tools/$(notdir $(CURDIR))
SONAME := lib$(NAME).so.$(basename $(ABI_VERSION))
LIBRARY := lib$(NAME).so.$(ABI_VERSION)
Q := $(if $(filter 1,$(V)),,@)

rdma = $(shell $(PKG_CONFIG) $(1) librdmacm libibverbs 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call rdma,--modversion),)
$(error librdmacm's headers were not found: install librdmacm-dev and pkgconf)
endif
endif

OUR_CFLAGS := -std=gnu11 -D_GNU_SOURCE -fPIC -I. -I../common -I../../uapi \
	-Wall -Wextra -Wmissing-prototypes $(call rdma,--cflags) \
	$(if $(filter 1,$(WERROR)),-Werror)

vpath cuda.c ../common/gpu
CUDA_OBJECTS := $(OUT)/cuda.o

objects_of = $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard $(1:=/*.c))))

define compile
@echo "  CC      $(FOLDER)/$<"
@mkdir -p $(@D)
$(Q)$(CC) $(OUR_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(AFTER_CFLAGS) -MD -MP -c -o $@ $<
endef

define link
@echo "  LD      $(FOLDER)/$(@F)"
$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(1) \
	$(addprefix -Xlinker --version-script=,$(filter %.map,$^)) \
	-Wl,-z,defs $(call rdma,--libs)
endef

fill_in = sed 's|@VERSION@|$(SROCE_VERSION)|; s|@BINDIR@|$(BINDIR)|; \
	s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' $(1) > $(OUT)/filled \
	&& install -D -m 644 $(OUT)/filled "$(DESTDIR)$(2)"

# Whoever unpacks a staged tree runs it, and only root can.
ldconfig = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

# It first removes other minor versions, of which ldconfig would pick the highest.
define install_library
install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(NAME).h
rm -f "$(DESTDIR)$(LIBDIR)/$(SONAME)".*
install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(OUT)/$(LIBRARY) $(1)
ln -sf $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/lib$(NAME).so"
$(call fill_in,lib/$(NAME).pc.in,$(LIBDIR)/pkgconfig/$(NAME).pc)
$(ldconfig)
endef

define uninstall_library_and
rm -f $(foreach file,$(1) $(INCLUDEDIR)/$(NAME).h $(addprefix $(LIBDIR)/,\
	$(SONAME) lib$(NAME).so pkgconfig/$(NAME).pc),"$(DESTDIR)$(file)")
rm -f "$(DESTDIR)$(LIBDIR)/$(SONAME)".*
$(ldconfig)
endef

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(OUT)/$(LIBRARY)

$(OUT)/%.o: %.c Makefile ../library.mk
	$(compile)

-include $(wildcard $(OUT)/*.d $(OUT)/*/*.d)
