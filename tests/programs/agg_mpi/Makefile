# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the program that tests the preloaded library, once for each MPI that is
# installed. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/agg_mpi)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g
AGG := ../../../tools/agg

PROGRAMS := $(foreach mpi,openmpi mpich,\
	$(if $(shell command -v mpicc.$(mpi)),$(OUT)/sroce-agg-program.$(mpi)))
OPTIONS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	$(if $(WERROR),-Werror) -I$(AGG) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

.PHONY: install

install: $(PROGRAMS)
	$(if $^,install -D -t $(DESTDIR)$(BINDIR) $^)

# The preloaded library must find the functions that the program replaces.
$(OUT)/sroce-agg-program.%: $(wildcard *.[ch]) Makefile
	@mkdir -p $(@D)
	@mpicc.$* $(OPTIONS) -rdynamic -pthread -ldl -lm

$(OUT)/sroce-agg-choose: choose/main.c $(AGG)/mpi/sizes.c $(AGG)/mpi/sizes.h
	@mkdir -p $(@D)
	@$(CC) $(OPTIONS)
