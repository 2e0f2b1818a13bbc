# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs sroce-aggd and its libraries. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] [MPI=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/agg)
NAME := sroce-agg
ABI_VERSION := 1.0

include ../library.mk

# The pkg-config name of the MPI library to preload into; empty for none.
MPI ?= $(firstword $(foreach name,mpi-c ompi-c mpich,\
	$(shell $(PKG_CONFIG) $(name) 2>/dev/null && echo $(name))))
PRELOAD := libsroce-agg-mpi.so
MANUAL := $(PREFIX)/share/man/man8/sroce-aggd.8
UNIT := $(PREFIX)/lib/systemd/system/sroce-aggd.service

OUR_CFLAGS += -pthread -Wno-unused-parameter
$(OUT)/node/reduce.o: AFTER_CFLAGS := -O3 -fno-trapping-math
$(OUT)/mpi/%.o: AFTER_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(MPI))

all: $(OUT)/sroce-aggd $(if $(MPI),$(OUT)/$(PRELOAD))

$(OUT)/sroce-aggd: $(call objects_of,common node) $(PARSE_OBJECTS)
	$(link)

$(OUT)/$(LIBRARY): $(call objects_of,common lib) $(PARSE_OBJECTS) lib/exports.map
	$(call link,-pthread -shared -Xlinker -soname=$(SONAME))

# With the library inside it, it is the only file that a job needs.
$(OUT)/$(PRELOAD): $(call objects_of,common lib mpi) $(PARSE_OBJECTS) \
		mpi/exports.map
	$(call link,-pthread -shared $(shell $(PKG_CONFIG) --libs $(MPI)))

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-aggd
	install -D -m 644 node/sroce-aggd.8 "$(DESTDIR)$(MANUAL)"
	$(call fill_in,node/sroce-aggd.service.in,$(UNIT))
	$(call install_library,$(if $(MPI),$(OUT)/$(PRELOAD)))

uninstall:
	$(call uninstall_library_and,$(BINDIR)/sroce-aggd $(MANUAL) $(UNIT) \
		$(LIBDIR)/$(PRELOAD))
