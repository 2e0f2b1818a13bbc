#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Lets NVIDIA's nvidia-peermem module link against sroce_peermem.
#   nvidia-symbols.sh keep KVER FOLDER    (before DKMS deletes the build)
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
# Empty. Once the folder exists, the build of NVIDIA's whole driver fails without
# it, for any kernel that has no file of its own yet.
for_other_kernels=$ofed/Module.symvers

is_ours() {
	grep -qs sroce_peermem "$1"
}

# Our file would hide the symbols of a real OFED from NVIDIA's build.
has_ofed() {
	for folder in "$ofed"/*/; do
		[ ! -d "$folder" ] || is_ours "$folder/Module.symvers" || return 0
	done
	[ -s "$for_other_kernels" ] || [ -d /var/lib/dkms/mlnx-ofed-kernel ]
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
		set -- --force -m "$name" -v "$version" -k "$kver"
		if ! dkms build "$@" || ! dkms install "$@"; then
			echo "sroce is installed, but $name is not rebuilt." \
				"Mend the cause, and run: dkms install $*" >&2
		fi
	done
}

case $action in
keep)
	cp "build/$kver/Module.symvers" "$3"
	;;
offer)
	symbols=$(cat "$3")
	if echo "$symbols" | is_ours - && ! has_ofed; then
		mkdir -p "${offered%/*}"
		: > "$for_other_kernels"
		echo "$symbols" | grep sroce_peermem > "$offered"
		rebuild_nvidia
	fi
	;;
withdraw)
	if is_ours "$offered"; then
		rm "$offered"
		rmdir "${offered%/*}"
	fi
	if [ "$(echo "$ofed"/*)" = "$for_other_kernels" ] && ! has_ofed; then
		rm "$for_other_kernels"
		rmdir "$ofed"
	fi
	;;
esac
