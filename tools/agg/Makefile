# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs sroce-aggd and its libraries. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] [MPI=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/agg)
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The pkg-config name of the MPI library to preload into; empty for none.
MPI ?= $(firstword $(foreach name,mpi-c ompi-c mpich,\
	$(shell $(PKG_CONFIG) $(name) 2>/dev/null && echo $(name))))

VERSION := 1.0
SONAME := libsroce-agg.so.$(basename $(VERSION))
LIBRARY := libsroce-agg.so.$(VERSION)
PRELOAD := libsroce-agg-mpi.so
MANUAL := $(PREFIX)/share/man/man8/sroce-aggd.8
UNIT := $(PREFIX)/lib/systemd/system/sroce-aggd.service

rdma = $(shell $(PKG_CONFIG) $(1) librdmacm libibverbs 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call rdma,--modversion),)
$(error librdmacm's headers were not found: install librdmacm-dev and pkgconf)
endif
endif

objects_of = $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard $(1:=/*.c))))
fill_in = sed 's|@VERSION@|$(VERSION)|; s|@BINDIR@|$(BINDIR)|; \
	s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' $(1) > $(OUT)/filled \
	&& install -D -m 644 $(OUT)/filled "$(DESTDIR)$(2)"
link = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) \
	$(addprefix -Xlinker --version-script=,$(filter %.map,$^)) \
	-Wl,-z,defs $(call rdma,--libs)

AGG_CFLAGS := -std=gnu11 -D_GNU_SOURCE -fPIC -pthread -I. -Wall -Wextra \
	-Wno-unused-parameter -Wmissing-prototypes $(call rdma,--cflags) \
	$(if $(filter 1,$(WERROR)),-Werror)
$(OUT)/node/reduce.o: AFTER_CFLAGS := -O3 -fno-trapping-math
$(OUT)/mpi/%.o: AFTER_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(MPI))

Q := $(if $(filter 1,$(V)),,@)

# Whoever unpacks a staged tree runs it, and only root can.
ldconfig = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

LIBRARIES := $(addprefix $(OUT)/,$(LIBRARY) $(if $(MPI),$(PRELOAD)))
all: $(OUT)/sroce-aggd $(LIBRARIES)

$(OUT)/sroce-aggd: $(call objects_of,common node)
	@echo "  LD      tools/agg/$(@F)"
	$(Q)$(link)

$(OUT)/$(LIBRARY): $(call objects_of,common lib) lib/exports.map
	@echo "  LD      tools/agg/$(@F)"
	$(Q)$(link) -shared -Wl,-soname,$(SONAME)

# With the library inside it, it is the only file that a job needs.
$(OUT)/$(PRELOAD): $(call objects_of,common lib mpi) mpi/exports.map
	@echo "  LD      tools/agg/$(@F)"
	$(Q)$(link) -shared $(shell $(PKG_CONFIG) --libs $(MPI))

$(OUT)/%.o: %.c Makefile
	@echo "  CC      tools/agg/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(AGG_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(AFTER_CFLAGS) -MD -MP \
		-c -o $@ $<

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-aggd
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" sroce-agg.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(LIBRARIES)
	ln -sf $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libsroce-agg.so"
	install -D -m 644 node/sroce-aggd.8 "$(DESTDIR)$(MANUAL)"
	$(call fill_in,lib/sroce-agg.pc.in,$(LIBDIR)/pkgconfig/sroce-agg.pc)
	$(call fill_in,node/sroce-aggd.service.in,$(UNIT))
	$(ldconfig)

uninstall:
	rm -f $(foreach file,$(BINDIR)/sroce-aggd $(INCLUDEDIR)/sroce-agg.h \
		$(MANUAL) $(UNIT) $(addprefix $(LIBDIR)/,$(LIBRARY) $(SONAME) \
		$(PRELOAD) libsroce-agg.so pkgconfig/sroce-agg.pc),"$(DESTDIR)$(file)")
	$(ldconfig)

-include $(patsubst %.o,%.d,$(call objects_of,common lib mpi node))
