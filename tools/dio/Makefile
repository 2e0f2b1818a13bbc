# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs libsroce-dio and sroce-dio. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/dio)
NAME := sroce-dio
ABI_VERSION := 1.1

include ../library.mk

tirpc = $(shell $(PKG_CONFIG) $(1) libtirpc 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call tirpc,--modversion),)
$(error libtirpc's headers were not found: install libtirpc-dev)
endif
endif

OUR_CFLAGS += -D_FILE_OFFSET_BITS=64 -Wshadow -pthread $(call tirpc,--cflags)
LIBRARY_OBJECTS := $(call objects_of,lib nvme file nfs) $(PARSE_OBJECTS) \
	$(CUDA_OBJECTS)
LIBS := -pthread -ldl $(call tirpc,--libs)

all: $(OUT)/sroce-dio

$(OUT)/$(LIBRARY): $(LIBRARY_OBJECTS) lib/exports.map
	$(call link,-shared -Xlinker -soname=$(SONAME) $(LIBS))

# With the library inside it, the command runs from any folder.
$(OUT)/sroce-dio: $(call objects_of,command) $(LIBRARY_OBJECTS)
	$(call link,$(LIBS))

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-dio
	$(install_library)

uninstall:
	$(call uninstall_library_and,$(BINDIR)/sroce-dio)
