# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the MPI programs that test the preloaded library. In a guest that has
# no MPI, it does nothing. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/agg_mpi)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g

PROGRAMS := $(if $(shell command -v mpicc),$(OUT)/sroce-agg-mpi-program)

.PHONY: install

install: $(PROGRAMS)
	$(if $^,install -D -t $(DESTDIR)$(BINDIR) $^)

$(PROGRAMS): mpi_program.c Makefile
	@mkdir -p $(@D)
	@mpicc -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror) \
		-I../../../tools/agg $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)
