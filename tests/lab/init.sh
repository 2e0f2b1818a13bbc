#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=dash
# A guest's first process: the host's folder under a tmpfs becomes the root.
set -e
/bin/busybox --install -s /bin
# The console of User-Mode Linux is a plain file, which it cannot open for us.
if [ -n "${lab_root-}" ]; then
	mkdir -p /dev
	mknod /dev/kmsg c 1 11
	exec </init >/dev/kmsg 2>&1
fi
for module in /modules/*; do
	[ ! -e "$module" ] || insmod "$module"
done

# User-Mode Linux is told the host's folders on its command line.
mount_host() {
	if [ -n "${lab_root-}" ]; then
		mount -t hostfs -o "$2" none "$3"
	else
		mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000$4" \
			"$1" "$3"
	fi
}

mkdir -p /lower /rw /root
mount_host root "${lab_root-}" /lower ,ro,cache=loose
mount -t tmpfs tmpfs /rw
mkdir /rw/upper /rw/work
mount -t overlay -o lowerdir=/lower,upperdir=/rw/upper,workdir=/rw/work \
	overlay /root

cd /root
mkdir -p io
mount_host io "${lab_io-}" io
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t debugfs debugfs sys/kernel/debug
mount -t devtmpfs devtmpfs dev
mkdir -p dev/shm dev/pts
mount -t devpts devpts dev/pts
for folder in dev/shm run tmp; do
	mount -t tmpfs tmpfs $folder
done
ln -s /proc/self/fd dev/fd
if ! grep -qw lab.systemd proc/cmdline; then
	exec switch_root /root /bin/bash /io/agent.sh
fi

mkdir -p run/systemd/system/multi-user.target.wants
cd run/systemd/system
printf '%s\n' '[Unit]' 'After=multi-user.target' \
	'[Service]' 'ExecStart=/bin/bash /io/agent.sh' >agent.service
ln -s ../agent.service multi-user.target.wants
exec switch_root /root /lib/systemd/systemd
