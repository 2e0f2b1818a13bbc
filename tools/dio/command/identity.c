// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Derives a namespace's UUID from its drive, so that a host which reconnects
 * can tell whether the drive is the same. A path would not do, because another
 * drive can take it. In doubt the UUID changes, which costs only a refusal.
 */

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "command.h"

/* An inode's number is reused, but not with the same time of creation. */
static const char *identify_file(const char *path, const struct statx *status)
{
	struct statvfs system;

	if (!(status->stx_mask & STATX_BTIME) || statvfs(path, &system) ||
	    !system.f_fsid)
		return NULL;
	return format_text("file %lx %llu %lld.%09u", system.f_fsid,
			   status->stx_ino, status->stx_btime.tv_sec,
			   status->stx_btime.tv_nsec);
}

static const char *identify_disk(const char *disk)
{
	static const char *const lasting[] = { "wwid", "device/wwid",
					       "dm/uuid" };
	const char *boot = attribute_get("/proc/sys/kernel/random", "boot_id");
	const char *sequence = attribute_get(disk, "diskseq");

	/* The WWID of a card reader says nothing about the card. */
	if (!strcmp(attribute_get(disk, "removable"), "0")) {
		for (size_t i = 0; i < sizeof(lasting) / sizeof(*lasting);
		     i++) {
			const char *id = attribute_get(disk, lasting[i]);

			if (*id)
				return format_text("disk %s", id);
		}
	}
	/* Linux numbers the disks and media that it has seen since it booted. */
	return *boot && *sequence ? format_text("boot %s %s", boot, sequence) :
				    NULL;
}

static const char *identify_block_device(const struct statx *status)
{
	const char *device = format_text("/sys/dev/block/%u:%u",
					 status->stx_rdev_major,
					 status->stx_rdev_minor);
	/* Only a partition has a start. */
	const char *start = attribute_get(device, "start");
	const char *disk = identify_disk(*start ? join(device, "..") : device);

	return disk ? format_text("%s from %s", disk, *start ? start : "0") :
		      NULL;
}

/* A UUID of version 8, made with the 128-bit FNV-1a hash. */
static const char *hash_to_uuid(const char *text)
{
	const __uint128_t prime = (__uint128_t)1 << 88 | 0x13b;
	__uint128_t hash = (__uint128_t)0x6c62272e07bb0142 << 64 |
			   0x62b821756295c58d;
	unsigned long long high, low;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * prime;
	high = hash >> 64;
	low = hash;
	return format_text("%08llx-%04llx-8%03llx-%04llx-%012llx", high >> 32,
			   high >> 16 & 0xffff, high & 0xfff,
			   0x8000 | (low >> 48 & 0x3fff), low & 0xffffffffffff);
}

const char *namespace_uuid(const struct sroce_dio_options *target,
			   const char *drive)
{
	struct statx status;
	const char *identity;

	if (statx(AT_FDCWD, drive, 0, STATX_BASIC_STATS | STATX_BTIME, &status))
		return NULL;
	identity = S_ISBLK(status.stx_mode) ? identify_block_device(&status) :
					      identify_file(drive, &status);
	if (!identity)
		return NULL;
	/* Linux's initiator ignores a second namespace with the same UUID. */
	return hash_to_uuid(format_text("%s %u %s", identity,
					target->namespace_id,
					target->subsystem_nqn));
}
