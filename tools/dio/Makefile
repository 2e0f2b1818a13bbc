# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs libsroce-dio and sroce-dio. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/dio)
NAME := sroce-dio
ABI_VERSION := 1.0

include ../library.mk

OUR_CFLAGS += -D_FILE_OFFSET_BITS=64 -Wshadow

all: $(OUT)/sroce-dio

$(OUT)/$(LIBRARY): $(call objects_of,lib) $(PARSE_OBJECTS) lib/exports.map
	$(call link,-shared -Xlinker -soname=$(SONAME))

# With the library inside it, the command runs from any folder.
$(OUT)/sroce-dio: $(call objects_of,command lib) $(PARSE_OBJECTS)
	$(link)

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-dio
	$(install_library)

uninstall:
	$(call uninstall_library_and,$(BINDIR)/sroce-dio)
