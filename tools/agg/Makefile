# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs sroce-aggd and its libraries. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] [MPI=] all | install | uninstall

OUT ?= $(abspath ../../build/tools/agg)
NAME := sroce-agg
ABI_VERSION := 1.1

include ../library.mk
include mpi.mk

crypto = $(shell $(PKG_CONFIG) $(1) libcrypto 2>/dev/null)

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(call crypto,--modversion),)
$(error OpenSSL's headers were not found: install libssl-dev, or on RHEL openssl-devel)
endif
endif

# MPIs differ in their ABI, so each has its own libsroce-agg-KIND.so.
KINDS := $(KNOWN_MPIS) mpi
package_openmpi := $(OPENMPI)
package_mpich := $(MPICH)
package_mpi := $(MPI)
PRELOADS := $(patsubst %,$(OUT)/lib$(NAME)-%.so,$(FOUND_MPIS) $(if $(MPI),mpi))

MANUAL := $(PREFIX)/share/man/man8/sroce-aggd.8
UNIT := $(PREFIX)/lib/systemd/system/sroce-aggd.service
LIBS := -pthread $(call crypto,--libs)

OUR_CFLAGS += -pthread -Wno-unused-parameter $(call crypto,--cflags)
$(OUT)/node/reduce.o: AFTER_CFLAGS := -O3 -fno-trapping-math

all: $(OUT)/sroce-aggd $(PRELOADS)

$(OUT)/sroce-aggd: $(call objects_of,common node) $(PARSE_OBJECTS)
	$(call link,$(LIBS))

$(OUT)/$(LIBRARY): $(call objects_of,common lib) $(PARSE_OBJECTS) lib/exports.map
	$(call link,$(LIBS) -shared -Xlinker -soname=$(SONAME))

# With the library inside it, a preload is the only file that a job needs.
define preload_rules
$(OUT)/for-$(1)/%.o: AFTER_CFLAGS = $$(shell $(PKG_CONFIG) --cflags $(package_$(1)))
$(OUT)/for-$(1)/%.o: mpi/%.c Makefile ../library.mk
	$$(compile)

$(OUT)/lib$(NAME)-$(1).so: $(call objects_of,common lib) $(PARSE_OBJECTS) \
		$(patsubst $(OUT)/mpi/%,$(OUT)/for-$(1)/%,$(call objects_of,mpi)) \
		$(CUDA_OBJECTS) mpi/exports.map
	$$(call link,$$(LIBS) -ldl -shared $$(shell $(PKG_CONFIG) --libs $(package_$(1))))
endef
$(foreach kind,$(KINDS),$(eval $(call preload_rules,$(kind))))

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(OUT)/sroce-aggd
	install -D -m 644 node/sroce-aggd.8 "$(DESTDIR)$(MANUAL)"
	$(call fill_in,node/sroce-aggd.service.in,$(UNIT))
	$(call install_library,$(PRELOADS))

# One preload alone, for its package.
install-for-%: $(OUT)/lib$(NAME)-%.so
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $<

uninstall:
	$(call uninstall_library_and,$(BINDIR)/sroce-aggd $(MANUAL) $(UNIT) \
		$(KINDS:%=$(LIBDIR)/lib$(NAME)-%.so))
