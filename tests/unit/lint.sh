#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the static checks. It needs the tools in the lab's Debian 13 root:
#   PYTHONPATH=tests python3 -m lab --guests '' tests/unit/lint.sh [--list | CHECK...]
# shellcheck disable=SC2317 # the checks are called through their names
set -u -o pipefail
cd "$(dirname "$0")/../.." || exit

checks=(spdx clang-format shellcheck flake8 mypy checkpatch provider tools module)
scratch=/tmp/lint

# The checkout's files whose paths match an extended regular expression.
files() {
	find . \( -name .git -o -name '*_cache' -o -name __pycache__ \
		-o -path ./build \) -prune -o -type f -printf '%P\n' |
		sort | { grep -E "$1" || true; }
}

check_spdx() {
	local file licence status=0

	while read -r file; do
		licence='GPL-2.0 OR Linux-OpenIB'
		[[ $file != uapi/* ]] ||
			licence='(GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB'
		[[ $(head -n 2 "$file") != *"SPDX-License-Identifier: $licence"* ]] ||
			continue
		echo "$file: does not start with the SPDX line for $licence"
		status=1
	done < <(files . | grep -Ev '\.md$|\.gitignore$|^(COPYING|LICENSE)')
	return "$status"
}

check_clang-format() {
	files '\.[ch]$' | xargs -r clang-format --dry-run -Werror
}

check_shellcheck() {
	files '\.(sh|prerm)$|^\.ci/run$' | xargs -r shellcheck
}

check_flake8() {
	files '\.py$' | xargs -r flake8
}

check_mypy() {
	mypy --strict --cache-dir "$scratch/mypy" tests/lab tests/bench
}

# Debian ships checkpatch only inside the kernel's source. It writes a cache
# where it runs, so it runs beside a copy of the files.
check_checkpatch() (
	tree=$scratch/checkpatch
	run=(xargs -r scripts/checkpatch.pl --root . --terse --no-summary --file)
	in_kernel='^(kernel|uapi)/'
	# The C library's types and names, and verbs' positive error numbers.
	user_space=PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO
	user_space+=,CAMELCASE,USE_NEGATIVE_ERRNO,BIT_MACRO
	status=0

	rm -rf "$tree" && mkdir -p "$tree/include" &&
		files '\.[ch]$|^\.checkpatch' | xargs cp --parents -t "$tree" &&
		cd "$tree" &&
		tar -xf /usr/src/linux-source-*.tar.xz --strip-components=1 \
			--wildcards '*/scripts/'{checkpatch.pl,spelling.txt,const_structs.*} ||
		exit
	files "$in_kernel" | "${run[@]}" || status=1
	files '\.[ch]$' | grep -Ev "$in_kernel" |
		"${run[@]}" --ignore "$user_space" || status=1
	exit "$status"
)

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
	build_cleanly -B -C provider OUT="$scratch/provider" WERROR=1 CC=cgcc
}

check_tools() {
	build_cleanly -B tools BUILD="$scratch" WERROR=1 CC=cgcc
}

# Debian's sparse is too old for Linux 7.3. Each guest's build has W=1 -Werror.
check_module() {
	local kernel=(/lib/modules/6.12.*)

	build_cleanly module BUILD="$scratch" KVER="${kernel[0]##*/}" WERROR=1 C=2
}

if [ "${1-}" = --list ]; then
	printf '%s\n' "${checks[@]}"
	exit
fi
[ $# -gt 0 ] || set -- "${checks[@]}"
for check; do
	declare -F "check_$check" >/dev/null && continue
	echo "lint: no check $check: choose from ${checks[*]}" >&2
	exit 2
done

mkdir -p "$scratch"
failed=()
for check; do
	echo "lint: $check"
	"check_$check" || failed+=("$check")
done
[ ${#failed[@]} -eq 0 ] && exit
echo "lint: failed: ${failed[*]}" >&2
exit 1
