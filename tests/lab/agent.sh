#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the host's jobs in a guest. For each number N read from the port, it
# starts /io/N.sh in a process group of its own, and later answers "N STATUS".
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/run
ulimit -l unlimited
ip link set lo up
sysctl -eq vm.nr_overcommit_hugepages=4
cd /tmp || exit

if [ -n "${lab_root-}" ]; then # User-Mode Linux
	exec 3<>/dev/tty1
	stty raw -echo <&3
else
	until port=$(compgen -G '/dev/vport*'); do sleep 0.1; done
	exec 3<>"$port"
fi
echo "0 0" >&3

while read -r job <&3; do
	(
		set -m
		# shellcheck source=/dev/null
		(set +m -e -o pipefail; . "/io/$job.sh") \
			>>"/io/$job.out" 2>&1 </dev/null 3>&- &
		# On a tmpfs, thousands of these would look like a leak.
		echo $! >"/io/$job.pid"
		wait $!
		echo "$job $?" >&3
	) 2>/dev/null &
done
