# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

define HELP
make                 build the module, the provider and the tools
make install         install them, and run depmod
make uninstall       remove them
make check-kernel    say whether the kernel has what the module needs
make deb             build Debian packages, in build/deb
make rpm             build RPMs, in build/rpm
make clean           remove what was built
  KVER=              the kernel to build for (default: the running one)
  DESTDIR=           install under this folder
  PREFIX=            the tools go under it (default: /usr/local)
  BUILD=             build in this folder (default: build)
  MPI=               pkg-config's name of the MPI for libsroce-agg-mpi.so
  RPMFLAGS=          options for rpmbuild
  WERROR=1           more warnings, and as errors

In guests, which leave this machine's kernel alone:
make demo            show rping and ib_write_bw between two namespaces
make format          reformat the C files with the lab's clang-format
make check           run KUnit, the linters and the other unit tests
make test            run those, and all but the long tests in guests
make test-long       run the long tests
make test-matrix     test Linux 6.1 and 7.2 too, arm64, the packages, and each
                     rdma-core
make soak            run 100,000 connections, and an hour of traffic with faults
make coverage        count the lines of kernel/ that the debug guest's tests run
make sim             print goodput and fairness on a simulated network
make bench           compare the speed with rxe's, siw's and TCP's, in emulation
make bench-native    do so on this machine's CPU, under User-Mode Linux
make bench-crc       time the copy-and-CRC routines on this machine's CPU
make bench-reduce    time the aggregation node's loops there
make bench-dio       compare direct storage transfers with staged ones
make guest-script    run the script on standard input in the guest GUEST=
  GUESTS=            test only these: uml uml-debug 7.3 6.12 debian12 debug
                     ai training monitors 6.1 7.2 arm64 admin rpm
  ARGS=              options for pytest, the benchmark or the script's guest

Between two real machines, over ssh:
make bench HOSTS='MACHINE:NETDEV MACHINE:NETDEV'
endef

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
BUILD ?= build
GUEST ?= 7.3

MODULE_BUILD := $(abspath $(BUILD))/$(KVER)
MODULE_DIR := $(DESTDIR)/lib/modules/$(KVER)/updates

PYTHON := PYTHONPATH=$(CURDIR)/tests python3 -B
LAB := $(PYTHON) -m lab
ONLY_GUESTS = $(if $(GUESTS),--guests '$(GUESTS)')
PYTEST = $(LAB) $(ONLY_GUESTS) pytest tests $(ONLY_GUESTS)

MAKEFLAGS += --no-print-directory

# $(call part,FOLDER): make in FOLDER, with its products under $(BUILD).
part = $(MAKE) -C $(1) OUT=$(abspath $(BUILD))/$(1)

# Where the RDMA core takes peer-memory clients, they must keep going there.
with_peermem = $(if $(shell grep -sw ib_register_peer_memory_client \
	$(KDIR)/Module.symvers),,m)
kbuild = $(MAKE) -C $(KDIR) M=$(MODULE_BUILD) CONFIG_RDMA_SROCE=m \
	CONFIG_RDMA_SROCE_PEERMEM=$(with_peermem) \
	$(if $(WERROR),W=1 KCFLAGS=-Werror)
with_tests = $(filter install-tests,$(MAKECMDGOALS))
has_kunit = $(shell grep -s ^CONFIG_KUNIT= $(KDIR)/include/config/auto.conf)

# A staged tree has no other modules; whoever unpacks it runs depmod.
depmod = $(if $(DESTDIR),,depmod $(KVER))
nvidia_symbols = $(if $(DESTDIR),,kernel/peermem/nvidia-symbols.sh $(1))

.PHONY: all module provider tools module-sources install-driver install \
	install-tests uninstall deb rpm clean help sim demo check test test-long \
	test-matrix soak bench bench-native bench-crc bench-reduce bench-dio coverage \
	guest-script format check-kernel

all: module provider tools

# Not every kbuild can build outside the sources, so it gets links to them.
module-sources:
	$(if $(wildcard $(KDIR)/Makefile),,\
		$(error no headers for Linux $(KVER): install linux-headers-$(KVER), \
		or on RHEL kernel-devel-$(KVER)))
	@mkdir -p $(MODULE_BUILD)
	@find $(MODULE_BUILD) -xtype l -delete
	@cp -rsf $(addprefix $(CURDIR)/,Kbuild kernel uapi) $(MODULE_BUILD)
	@$(if $(with_tests),for folder in tests/unit/kunit tests/programs/peer \
		tests/programs/kverbs; do \
		mkdir -p $(MODULE_BUILD)/$$folder; \
		cp -rsf $(CURDIR)/$$folder/. $(MODULE_BUILD)/$$folder; done)

check-kernel: module-sources
	+@$(kbuild) kernel/compat/needs.o

module: module-sources
	+@$(kbuild) $(if $(with_tests),CONFIG_RDMA_SROCE_MOCK_GPU=m \
		CONFIG_RDMA_SROCE_KVERBS_TEST=m \
		$(if $(has_kunit),CONFIG_RDMA_SROCE_KUNIT_TEST=m)) modules

provider:
	+@$(call part,provider) all

tools:
	+@$(call part,tools/sroce) all
	+@$(call part,tools/dio) all
	+@$(call part,tools/cufile) all
	+@$(call part,tools/agg) all
	+@$(call part,tools/interop) all

install-driver: module provider
	install -D -m 644 -t $(MODULE_DIR) $(MODULE_BUILD)/kernel/sroce.ko \
		$(if $(with_peermem),$(MODULE_BUILD)/kernel/sroce_peermem.ko)
	$(depmod)
	$(call nvidia_symbols,offer $(KVER) $(MODULE_BUILD)/Module.symvers)
	+@$(call part,provider) install

install: install-driver tools
	+@$(call part,tools/sroce) install
	+@$(call part,tools/dio) install
	+@$(call part,tools/cufile) install
	+@$(call part,tools/agg) install
	+@$(call part,tools/interop) install

# What the lab's guests need besides the product.
install-tests: install
	+@$(call part,tests/programs/verbs) install
	+@$(call part,tests/programs/apps) install
	+@$(call part,tests/programs/nccl) install
	+@$(call part,tests/programs/load) install
	+@$(call part,tests/programs/packets) install
	+@$(call part,tests/programs/consumers) install
	+@$(call part,tests/programs/dio) install
	+@$(call part,tests/programs/cuda) install
	+@$(call part,tests/programs/agg) install
	+@$(call part,tests/programs/agg_mpi) install
	install -m 644 -t $(MODULE_DIR) $(MODULE_BUILD)/tests/programs/peer/*.ko \
		$(MODULE_BUILD)/tests/programs/kverbs/sroce_kverbs.ko \
		$(if $(has_kunit),$(MODULE_BUILD)/tests/unit/kunit/sroce_kunit.ko)
	$(depmod)

uninstall:
	rm -f $(MODULE_DIR)/sroce.ko $(MODULE_DIR)/sroce_peermem.ko
	$(if $(wildcard $(MODULE_DIR)),$(depmod))
	$(call nvidia_symbols,withdraw $(KVER))
	+@$(call part,provider) uninstall
	+@$(call part,tools/sroce) uninstall
	+@$(call part,tools/dio) uninstall
	+@$(call part,tools/cufile) uninstall
	+@$(call part,tools/agg) uninstall
	+@$(call part,tools/interop) uninstall

deb:
	@$(MAKE) -C tools/debian OUT=$(abspath $(BUILD))/deb

rpm:
	@$(MAKE) -C tools/rpm OUT=$(abspath $(BUILD))/rpm

clean:
	rm -rf $(addprefix $(BUILD)/,provider tools tests deb rpm [0-9]*.[0-9]*)

help:
	@:$(info $(HELP))

sim:
	@$(LAB) --guests uml python3 -m lab.kunit

demo:
	@$(LAB) --guests demo python3 -m lab.demo

# The checkout is read-only in the lab, which may also print its progress.
format:
	@mkdir -p $(BUILD)
	@$(LAB) --guests '' tests/unit/lint.sh --format-patch > $(BUILD)/format.patch
	@sed -n '/^--- a\//,$$p' $(BUILD)/format.patch | patch -p1

check: GUESTS ?= uml uml-debug
check:
	@$(PYTEST) -m 'unit and not long' $(ARGS)

test:
	@$(PYTEST) -m 'not long and not soak' $(ARGS)

test-long:
	@$(PYTEST) -m 'long and not soak' $(ARGS)

test-matrix: GUESTS ?= 6.1 6.12 7.2 7.3 arm64 admin rpm
test-matrix: test

soak:
	@$(PYTEST) -m soak -rP $(ARGS)

coverage:
	@$(LAB) --guests debug --coverage python3 -m lab.coverage $(ARGS)

# A HOSTS that happens to be in the environment is not meant for us.
bench:
ifeq ($(origin HOSTS),command line)
	@$(PYTHON) -m bench.machines $(HOSTS) $(ARGS)
else
	@$(LAB) --guests bench,training python3 -m bench $(ARGS)
endif

bench-native:
	@$(LAB) --guests native python3 -m bench --native $(ARGS)

bench-crc:
	@$(LAB) --guests '' make -s -C tests/unit/crc bench OUT=/tmp/crc

bench-reduce:
	@$(LAB) --guests '' make -s -C tests/programs/agg bench OUT=/tmp/agg

bench-dio:
	@$(LAB) --guests 7.3 python3 -m bench.dio

guest-script:
	@$(LAB) --guests $(GUEST) python3 -m lab.script $(GUEST) $(ARGS)
