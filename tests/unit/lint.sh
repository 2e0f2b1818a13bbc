#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the static checks. It needs the tools in the lab's Debian 13 root:
#   PYTHONPATH=tests python3 -m lab --guests '' tests/unit/lint.sh [OPTION | CHECK...]
#     --list          names the checks
#     --format-patch  prints the patch that satisfies clang-format
#
# A pass leaves an empty file in the cache, named by a hash of the files that
# were read, the tool's version and its options. A failure leaves nothing.
# shellcheck disable=SC2317 # the checks are called through their names
set -u -o pipefail

checks=(spdx clang-format shellcheck flake8 mypy includes checkpatch
	provider tools module)
checkout=$(realpath "$(dirname "$0")/../..")
cache=${SROCE_LINT_CACHE:-/cache/lint}

# The files here whose paths match an extended regular expression.
files() {
	find . \( -name .git -o -name '*_cache' -o -name __pycache__ \
		-o -path ./build \) -prune -o -type f -printf '%P\n' |
		sort | { grep -E "$1" || true; }
}

# Checks run in a copy, so that no file changes between its hash and its check.
# Its path is the same in every run, which ccache and kbuild need.
enter_copy() {
	scratch=${TMPDIR:-/tmp}/lint/$1
	rm -rf "$scratch" && mkdir -p "$scratch/src" "$cache/passed" &&
		cd "$checkout" &&
		files . | xargs -d '\n' cp --parents -t "$scratch/src" &&
		cd "$scratch/src" || return
}

hash_each() {
	xargs -r -d '\n' sha256sum
}

# fingerprint PATTERN [WORD...]: one hash of the matching files and the words.
fingerprint() {
	{ files "$1" | hash_each && echo "${@:2}"; } | sha256sum | cut -c -64
}

# The versions of the named Debian packages, or of all.
packages() {
	dpkg-query --show "$@"
}

# unless_passed PATTERN COMMAND...: for a command that reads the matching files.
unless_passed() {
	local stamp

	stamp=$(fingerprint "$1|^tests/unit/lint\.sh$" "$(packages)" "${@:2}") ||
		return
	[ -e "$cache/passed/$stamp" ] || { "${@:2}" && touch "$cache/passed/$stamp"; }
}

# each_unless_passed KEY COMMAND...: for a command that judges a file by itself.
# The files' names are on standard input. KEY stands for the tool and its setup.
# It names the files that fail on standard output.
each_unless_passed() {
	local stamps sum file

	stamps=$cache/passed/$(echo "$@" | sha256sum | cut -c -64)
	# shellcheck disable=SC2016 # the inner shell expands these
	hash_each | while read -r sum file; do
		[ -e "$stamps/$file.$sum" ] ||
			printf '%s\n' "$file" "$stamps/$file.$sum"
	done | xargs -r -d '\n' -n 2 -P "$(nproc)" bash -c \
		'"${@:1:$#-1}" || { echo "lint: in ${*: -2:1}"; exit 1; }
		install -D /dev/null "${!#}"' lint "${@:2}"
}

check_spdx() {
	local file licence first second status=0

	while read -r file; do
		licence='GPL-2.0 OR Linux-OpenIB'
		[[ $file != uapi/* ]] ||
			licence='(GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB'
		{ read -r first; read -r second; } <"$file"
		[[ "$first $second" != *"SPDX-License-Identifier: $licence"* ]] ||
			continue
		echo "$file: does not start with the SPDX line for $licence"
		status=1
	done < <(files . | grep -Ev '\.md$|\.gitignore$|^(COPYING|LICENSE)')
	return "$status"
}

check_clang-format() {
	files '\.[ch]$' | each_unless_passed \
		"$(fingerprint '[._]clang-format' "$(packages 'clang-format*')")" \
		clang-format --dry-run -Werror
}

format_patch() {
	local file

	check_clang-format 2>/dev/null | sed -n 's/^lint: in //p' | sort |
		while read -r file; do
			clang-format "$file" |
				diff -u --label "a/$file" --label "b/$file" "$file" -
		done
	return 0
}

check_shellcheck() {
	local scripts='\.(sh|prerm)$|^\.ci/run$'

	files "$scripts" | unless_passed "$scripts|shellcheckrc$" xargs -r shellcheck
}

check_flake8() {
	files '\.py$' | each_unless_passed "$(fingerprint \
		'^(\.flake8|setup\.cfg|tox\.ini)$' "$(packages flake8 'python3*')")" flake8
}

# mypy trusts its cache for a file of the same size and time, so give each file
# a time that no other run has.
check_mypy() {
	files '\.py$' | xargs touch -d "@$SRANDOM" &&
		unless_passed '\.(pyi?|ini|cfg|toml)$' flock "$cache/mypy.lock" \
			mypy --strict --cache-dir "$cache/mypy" tests/lab tests/bench \
			tests/unit/includes.py
}

check_includes() {
	python3 tests/unit/includes.py
}

# Debian ships checkpatch only inside the kernel's source. Prints its folder.
unpack_checkpatch() (
	folder=$cache/checkpatch-$(packages linux-source-6.12 | cut -f 2)
	exec 3>"$folder.lock" && flock 3 || exit
	[ -d "$folder" ] || {
		mkdir -p "$folder.partial/include" &&
			tar -xf /usr/src/linux-source-6.12.tar.xz -C "$folder.partial" \
				--strip-components=1 --wildcards \
				'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.*} &&
			mv "$folder.partial" "$folder"
	} && echo "$folder"
)

check_checkpatch() {
	local in_kernel='^(kernel|uapi)/' root run status=0
	# The C library's types and names, and verbs' positive error numbers.
	local user_space=PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO
	user_space+=,CAMELCASE,USE_NEGATIVE_ERRNO,BIT_MACRO

	root=$(unpack_checkpatch) || return
	run=(each_unless_passed "$(fingerprint '^\.checkpatch\.conf$' "$(packages perl)")"
		"$root/scripts/checkpatch.pl" --root "$root" --terse --no-summary --file)
	files "$in_kernel.*\.[ch]$" | "${run[@]}" || status=1
	files '\.[ch]$' | sed -E "\#$in_kernel#d" |
		"${run[@]}" --ignore "$user_space" || status=1
	return "$status"
}

# Runs a build, and fails on any warning that is not in the system's headers.
# An error counts wherever it is, because sparse stops warning after one.
build_cleanly() {
	local log=$scratch/build.log
	local theirs='^(/usr/|/lib/modules/|\./include/|\./arch/).*: warning: '

	make -j"$(nproc)" "$@" >"$log" 2>&1 || { cat "$log"; return 1; }
	grep -F 'sparse is not' "$log" && return 1
	! grep -iE '(warning|error): ' "$log" | grep -Ev "$theirs"
}

check_provider() {
	unless_passed '^(provider|uapi)/' \
		build_cleanly -C provider OUT="$scratch/build" WERROR=1 CC=cgcc
}

check_tools() {
	unless_passed '^(tools|uapi)/|^Makefile$' \
		build_cleanly tools BUILD="$scratch/build" WERROR=1 CC=cgcc
}

# Debian's sparse is too old for Linux 7.3. Emptying two of kbuild's rules leaves
# only sparse to run: each guest's build compiles with W=1 -Werror.
sparse_module() {
	local kernel=(/lib/modules/6.12.*)
	local build=$scratch/build/${kernel[0]##*/}
	local kbuild=(-C "${kernel[0]}/build" M="$build" CONFIG_RDMA_SROCE=m
		CONFIG_RDMA_SROCE_PEERMEM=m W=1 C=2 rule_cc_o_c= rule_ld_multi_m=)
	local probes unique=$SRANDOM

	# The probes take longer than sparse, and seldom change.
	probes=$cache/probes-$(fingerprint '^kernel/compat/' "$(packages)").tar
	build_cleanly module-sources BUILD="$scratch/build" KVER="${build##*/}" || return
	[ ! -e "$probes" ] || tar -xmf "$probes" -C "$build" || return
	build_cleanly "${kbuild[@]}" kernel/ && grep -q CHECK "$scratch/build.log" &&
		tar -cf "$probes.$unique" -C "$build" \
			kernel/{sroce-probes.h,.sroce-probes.h.cmd} \
			kernel/compat/{needs.o,.needs.o.cmd} &&
		mv "$probes.$unique" "$probes"
}

check_module() {
	unless_passed '^(kernel|uapi)/|^(Makefile|Kbuild)$' sparse_module
}

case ${1-} in
--list)
	printf '%s\n' "${checks[@]}"
	exit
	;;
--format-patch)
	enter_copy format && format_patch
	exit
	;;
esac
[ $# -gt 0 ] || set -- "${checks[@]}"
for check; do
	declare -F "check_$check" >/dev/null && continue
	echo "lint: no check $check: choose from ${checks[*]}" >&2
	exit 2
done

failed=()
for check; do
	echo "lint: $check"
	(enter_copy "$check" && "check_$check") || failed+=("$check")
done
[ ${#failed[@]} -eq 0 ] && exit
echo "lint: failed: ${failed[*]}" >&2
exit 1
