# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the programs that drive other people's libraries in guests. Writes only
# under $(OUT).

OUT ?= $(abspath ../../../build/tests/programs/apps)
BINDIR ?= /usr/local/bin
FLAGS = -O1 -Wall -Wextra $(if $(WERROR),-Werror)

# Not every guest has the libraries.
PROGRAMS := $(if $(shell command -v mpicc),$(OUT)/sroce-mpi-allreduce) \
	$(if $(wildcard /usr/include/gloo),$(OUT)/sroce-gloo-allreduce)

.PHONY: all install

all: $(PROGRAMS)

install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(BINDIR) rdma_core_suite.py torch_ddp.py \
		torch_training.py $^

$(OUT)/sroce-mpi-allreduce: mpi_allreduce.c Makefile
	@mkdir -p $(@D)
	mpicc $(FLAGS) -o $@ $<

$(OUT)/sroce-gloo-allreduce: gloo_allreduce.cc Makefile
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -o $@ $< -lgloo -pthread
