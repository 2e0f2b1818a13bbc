# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds Debian packages from a copy of the checkout. Writes only under $(OUT).
#   make OUT=/absolute/folder [VERSION=] [MPI=]

OUT ?= $(abspath ../../build/tools/debian)
TOP := $(abspath ../..)

include ../version.mk
include ../agg/mpi.mk

# The Debian revision is the commit's time, so a later commit is an upgrade.
revision := $(shell git -C $(TOP) log -1 --format=-%ct 2>/dev/null)
VERSION ?= $(SROCE_VERSION)$(revision)
TREE := $(OUT)/sroce-$(VERSION)

# A licence's text without the kernel's preamble, as a field of debian/copyright.
licence_field = sed '1,/^License-Text:/d; s/^[[:space:]]*$$/./; s/^/ /' \
	$(TOP)/LICENSES/$(1) > $(OUT)/$(1)
fill_in = -e '/^@$(1)@$$/{r $(OUT)/$(1)' -e 'd}'
LICENCES := Linux-OpenIB Linux-syscall-note

ifeq ($(and $(shell command -v dh_dkms),$(shell command -v dpkg-buildpackage)),)
$(error packaging tools are missing: install build-essential, debhelper and dh-sequence-dkms)
endif

.PHONY: all
all:
	@rm -rf $(OUT)
	@mkdir -p $(TREE)
	@cd $(TOP) && cp -r Makefile Kbuild README.md Documentation LICENSES \
		kernel provider tools uapi $(TREE)
	@mv $(TREE)/tools/debian $(TREE)
	@$(foreach name,$(LICENCES),$(call licence_field,$(name));)
	@sed -e 1d $(foreach name,$(LICENCES),$(call fill_in,$(name))) copyright.in \
		> $(TREE)/debian/copyright
	@printf 'sroce (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' \
		$(VERSION) 'Built with "make deb".' \
		"$$(sed -n 's/^Maintainer: //p' control)" "$$(date -R)" \
		> $(TREE)/debian/changelog
	@cd $(TREE) && MAKEFLAGS= DEB_BUILD_OPTIONS="noautodbgsym parallel=$$(nproc)" \
		DEB_BUILD_PROFILES="$(MISSING_MPIS:%=pkg.sroce.no%)" \
		dpkg-buildpackage --build=binary --no-sign
	@rm -rf $(TREE) $(addprefix $(OUT)/,$(LICENCES))
	@ls $(OUT)/*.deb
