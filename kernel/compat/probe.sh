#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Finds out what a kernel has, by compiling against its headers.
#   probe.sh needs COMPILER [FLAG...]     fails, naming what it lacks of needs.c
#   probe.sh probes COMPILER [FLAG...]    prints a #define for each that it has
set -eu

action=$1
shift
set -- "$@" -fsyntax-only "$(dirname "$0")/$action.c"

names_after() {
	sed -n "s/^#ifdef $1//p" "$(dirname "$0")/$action.c"
}

case $action in
needs)
	# shellcheck disable=SC2046 # each is a word
	"$@" $(names_after NEEDS_ | sed 's/^/-DNEEDS_/') 2>/dev/null && exit
	if ! "$@"; then
		echo "sroce: $1 cannot compile for this kernel." \
			"Install the compiler that built it: $KERNEL_COMPILER" >&2
		exit 1
	fi
	missing=
	for name in $(names_after NEEDS_); do
		"$@" "-DNEEDS_$name" 2>/dev/null || missing="$missing $name"
	done
	echo "sroce: Linux $KERNELRELEASE lacks:$missing" >&2
	echo "sroce: Linux 6.1 and later have what is needed." \
		"On Ubuntu 22.04, install linux-generic-hwe-22.04." >&2
	exit 1
	;;
probes)
	# This probes nothing: if it fails, so would all the others.
	"$@"
	for name in $(names_after PROBE_); do
		if "$@" "-DPROBE_$name" 2>/dev/null; then
			echo "#define SROCE_HAVE_$name"
			set -- "$@" "-DSROCE_HAVE_$name"
		fi
	done
	;;
esac
