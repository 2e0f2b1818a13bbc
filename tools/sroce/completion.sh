# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Bash completion for sroce(8).

# Stands for any file. No link's name has a slash in it.
_sroce_path=/path

_sroce_links() {
	sroce link 2>/dev/null | cut -d ' ' -f 2
}

_sroce_netdevs() {
	sed -n 's/^ *\([^ :]*\):.*/\1/p' /proc/net/dev
}

# Prints what may follow the words so far.
_sroce_choices() {
	local last=${*: -1}

	case "$*" in
	'') echo link qp mr cc stat top doctor container env provider help ;;
	link) echo show set add del help ;;
	cc) echo show set help ;;
	qp | mr | stat) echo show help ;;
	env) echo nccl ucx help ;;
	provider) echo add del help ;;
	'provider add' | 'provider del' | doctor*' program') echo "$_sroce_path" ;;
	doctor) compgen -A hostname; echo program ;;
	'doctor '*) [ $# -gt 2 ] || echo program ;;
	'link add'*' netdev' | 'link del netdev') _sroce_netdevs ;;
	'link add') echo netdev ;;
	'link add '*) [ $# -gt 3 ] || echo netdev ;;
	'link del') _sroce_links && echo netdev ;;
	*' show' | *' set' | container | 'env nccl' | 'env ucx') _sroce_links ;;
	'link set '*' batching') echo auto on off ;;
	'link set '*' same-host' | 'link set '*' cross-link') echo on off ;;
	'link set '*' extensions' | 'link set '*' multipath') echo on off ;;
	'link set '*' rate') echo none ;;
	'link set '*) echo batching rate same-host cross-link extensions multipath ;;
	'cc set '*)
		(($# % 2 == 0)) || sroce cc show "$3" 2>/dev/null |
			sed -n 's/^ \+\([a-z_]*\) .*/\1/p'
		;;
	top) _sroce_links && echo interval count ;;
	'top '*) [[ $last = interval || $last = count ]] || echo interval count ;;
	esac
}

# Not compgen -W, which would run a command that is hidden in a link's name.
_sroce() {
	local word words=() choices=(--json --version --help)

	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $word = -* ]] || words+=("$word")
	done
	[[ $2 = -* ]] || read -rd '' -a choices < <(_sroce_choices "${words[@]}")
	COMPREPLY=()
	if [ "${choices[*]}" = "$_sroce_path" ]; then
		compopt -o default 2>/dev/null
		return 0
	fi
	for word in "${choices[@]}"; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done
}

complete -F _sroce sroce
