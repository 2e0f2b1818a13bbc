# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds RPMs from a copy of the checkout. Writes only under $(OUT).
#   make OUT=/absolute/folder [VERSION=] [MPI=] [RPMFLAGS=]

OUT ?= $(abspath ../../build/tools/rpm)
TOP := $(abspath ../..)

include ../version.mk
include ../agg/mpi.mk

VERSION ?= $(SROCE_VERSION)
# The release is the commit's time, so a later commit is an upgrade.
RELEASE := $(or $(shell git -C $(TOP) log -1 --format=%ct 2>/dev/null),1)
WORK := $(OUT)/work

ifeq ($(shell command -v rpmbuild),)
$(error rpmbuild is missing: install rpm-build)
endif

.PHONY: all
all:
	@rm -rf $(OUT)
	@mkdir -p $(WORK)/SOURCES
	@tar -C $(TOP) -czf $(WORK)/SOURCES/sroce-$(VERSION).tar.gz \
		--transform 's,^,sroce-$(VERSION)/,S' \
		Makefile Kbuild README.md Documentation LICENSES \
		kernel provider tools uapi
	@sed -e 's/@VERSION@/$(VERSION)/; s/@RELEASE@/$(RELEASE)/' \
		-e "s/@DATE@/$$(LC_ALL=C date '+%a %b %d %Y')/" \
		sroce.spec.in > $(WORK)/sroce.spec
	@MAKEFLAGS= rpmbuild -bb --define '_topdir $(WORK)' $(RPMFLAGS) \
		$(MISSING_MPIS:%=--without %) $(WORK)/sroce.spec
	@mv $(WORK)/RPMS/*/*.rpm $(OUT)
	@rm -rf $(WORK)
	@ls $(OUT)/*.rpm
