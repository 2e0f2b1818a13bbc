#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# depmod unpacks every module of a stock kernel, which takes longer than to
# build ours. So its result is kept for as long as its inputs stay the same.
set -e
cd "/lib/modules/$1"
key=$({
	stat -c '%n %s %Y' modules.order
	for module in updates/*.ko; do
		echo "$module"
		for field in depends alias softdep; do
			modinfo -F $field "$module"
		done
	done
} | sha256sum | cut -c 1-12)
saved=/cache/depmod-$1-$key.tar

if [ -e "$saved" ]; then
	tar -xf "$saved"
else
	depmod "$1"
	partial=$(mktemp -p /cache)
	tar -cf "$partial" modules.*
	mv "$partial" "$saved"
fi
