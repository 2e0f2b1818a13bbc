# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the aggregation tests, against the installed library as a user would.
# "check" and "bench" run what needs no device, here. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/agg)
BINDIR ?= /usr/local/bin
CFLAGS ?= -O2 -g
AGG := ../../../tools/agg
COMMON := ../../../tools/common

PROGRAMS := $(addprefix $(OUT)/sroce-agg-,members malformed \
	$(if $(shell command -v mpicc),mpi-bench))
NATIVE := $(addprefix $(OUT)/sroce-agg-,loops workers window)
installed = $$(pkg-config --cflags --libs sroce-agg)

.PHONY: install check bench

install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(BINDIR) $^

check: $(NATIVE)
bench: $(filter-out %window,$(NATIVE))
check bench:
	@for program in $^; do $$program $@ || exit; done

$(OUT)/sroce-agg-members: members.c reference.c
$(OUT)/sroce-agg-members: LIBS = $(installed) -pthread
$(OUT)/sroce-agg-malformed: malformed.c $(wildcard $(AGG)/common/* $(COMMON)/*)
$(OUT)/sroce-agg-malformed: LIBS = -I$(AGG) -I$(COMMON) -lrdmacm -libverbs \
	-lcrypto
$(OUT)/sroce-agg-mpi-bench: mpi_bench.c
$(OUT)/sroce-agg-mpi-bench: LIBS = $(installed)
$(OUT)/sroce-agg-mpi-%: CC = mpicc
$(OUT)/sroce-agg-loops: loops.c reference.c
$(OUT)/sroce-agg-workers: workers.c $(AGG)/node/workers.c
$(OUT)/sroce-agg-window: window.c $(addprefix $(AGG)/common/,stream.c meter.c)
$(NATIVE): $(OUT)/node/reduce.o $(OUT)/node/reduce_x86.o
# Functions that a program does not reach may call ones that it lacks.
$(NATIVE): LIBS = -I$(AGG) -I$(COMMON) -pthread -ffunction-sections \
	-Wl,--gc-sections

$(PROGRAMS) $(NATIVE): reference.h Makefile
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
		$(if $(WERROR),-Werror) $(CFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c %.o,$^) $(LIBS) -lm

$(OUT)/node/%.o: $(AGG)/node/%.c
	@$(MAKE) -s -C $(AGG) OUT=$(OUT) $@ > /dev/null
