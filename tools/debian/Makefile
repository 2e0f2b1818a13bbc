# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds Debian packages from a copy of the checkout. Writes only under $(OUT).
#   make OUT=/absolute/folder [VERSION=]

OUT ?= $(abspath ../../build/tools/debian)
TOP := $(abspath ../..)

# A later commit makes a later version.
committed := $(shell git -C $(TOP) log -1 --format=+%ct 2>/dev/null)
VERSION ?= 0.1$(committed)
TREE := $(OUT)/sroce-$(VERSION)

ifeq ($(and $(shell command -v dh_dkms),$(shell command -v dpkg-buildpackage)),)
$(error packaging tools are missing: install build-essential, debhelper and dh-dkms)
endif

.PHONY: all
all:
	@rm -rf $(OUT)
	@mkdir -p $(TREE)
	@cd $(TOP) && cp -r Makefile Kbuild README.md Documentation kernel \
		provider tools uapi $(TREE)
	@mv $(TREE)/tools/debian $(TREE)
	@echo 'License: GPL-2.0 OR Linux-OpenIB' > $(TREE)/debian/copyright
	@printf 'sroce (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' \
		$(VERSION) 'Built with "make deb".' \
		"$$(sed -n 's/^Maintainer: //p' control)" "$$(date -R)" \
		> $(TREE)/debian/changelog
	@cd $(TREE) && MAKEFLAGS= DEB_BUILD_OPTIONS="noautodbgsym parallel=$$(nproc)" \
		dpkg-buildpackage --build=binary --no-sign
	@rm -rf $(TREE)
	@ls $(OUT)/*.deb
