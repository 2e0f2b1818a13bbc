# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Reads sroce's version, for the Makefiles in the folders beside this file.

SROCE_VERSION := $(shell sed -n 's/^.define SROCE_VERSION "\(.*\)"/\1/p' \
	../../uapi/sroce-version.h)
