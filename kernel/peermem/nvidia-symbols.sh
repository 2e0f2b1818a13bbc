#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Lets NVIDIA's nvidia-peermem module link against sroce_peermem.
#   nvidia-symbols.sh offer KVER MODULE.SYMVERS
#   nvidia-symbols.sh withdraw KVER
#
# NVIDIA's build looks for the peer-memory interface only in the kernel's own
# symbols and in the folder of MLNX_OFED. If it finds none, it builds a module
# that refuses to load.
set -eu

action=$1 kver=$2
ofed=/usr/src/ofa_kernel
offered=$ofed/$kver/Module.symvers

is_ours() {
	grep -qs sroce_peermem "$1"
}

# Our file would hide the symbols of a real OFED from NVIDIA's build.
has_ofed() {
	for folder in "$ofed"/*; do
		[ ! -e "$folder" ] || is_ours "$folder/Module.symvers" || return 0
	done
	[ -d /var/lib/dkms/mlnx-ofed-kernel ]
}

needs_rebuilding() {
	for module in "$1/$kver"/*/module/*peermem.ko*; do
		[ -e "$module" ] || return 1
		modinfo -F depends "$module" | grep -q sroce_peermem && return 1
	done
	return 0
}

# DKMS builds in alphabetical order, so NVIDIA's modules came before ours.
rebuild_nvidia() {
	for installed in /var/lib/dkms/nvidia*/"kernel-$kver"-*; do
		[ -L "$installed" ] || continue
		name=$(basename "${installed%/*}")
		version=$(readlink "$installed" | cut -d / -f 1)
		needs_rebuilding "${installed%/*}/$version" || continue
		echo "Rebuilding $name $version, so that its peermem module can load"
		dkms build --force -m "$name" -v "$version" -k "$kver"
		dkms install --force -m "$name" -v "$version" -k "$kver"
	done
}

case $action in
offer)
	if is_ours "$3" && ! has_ofed; then
		mkdir -p "${offered%/*}"
		grep sroce_peermem "$3" > "$offered"
		rebuild_nvidia
	fi
	;;
withdraw)
	if is_ours "$offered"; then
		rm "$offered"
		rmdir --ignore-fail-on-non-empty "$ofed/$kver" "$ofed"
	fi
	;;
esac
