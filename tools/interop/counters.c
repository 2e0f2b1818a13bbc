// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The port's counters, from sysfs. */

#include <endian.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "counters.h"

/* Values last for their lifespan and the rest of a jiffy, even at HZ=100. */
#define JIFFY_MS 11

uint32_t counters_lifespan_ms(const struct device *device)
{
	char text[32];

	read_line(text, sizeof(text), "%s/ports/%u/hw_counters/lifespan",
		  sysfs_of(device), device->gid.port_num);
	return MIN(strtoul(text, NULL, 10), MAX_LIFESPAN_MS);
}

static bool read_counter(const char *path, struct counter *counter)
{
	const char *name = strrchr(path, '/') + 1;
	char text[32];

	if (!strcmp(name, "lifespan") ||
	    !read_line(text, sizeof(text), "%s", path))
		return false;
	snprintf(counter->name, sizeof(counter->name), "%s", name);
	counter->value = strtoull(text, NULL, 10);
	return true;
}

void read_counters(const struct device *device, struct counters *counters)
{
	char pattern[PATH_MAX];
	size_t count = 0;
	glob_t found;

	memset(counters, 0, sizeof(*counters));
	poll(NULL, 0, counters_lifespan_ms(device) + JIFFY_MS);
	/* The driver's own are in hw_counters, and InfiniBand's in counters. */
	snprintf(pattern, sizeof(pattern), "%s/ports/%u/*counters/*",
		 sysfs_of(device), device->gid.port_num);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc && count < MAX_COUNTERS; i++)
		count +=
			read_counter(found.gl_pathv[i], &counters->list[count]);
	globfree(&found);
}

uint64_t counter_value(const struct counters *counters, const char *name)
{
	for (int i = 0; COUNTER_EXISTS(counters, i); i++)
		if (!strcmp(counters->list[i].name, name))
			return counters->list[i].value;
	return 0;
}

void read_rises(const struct device *device, const struct counters *before,
		struct counters *rises)
{
	struct counter *rise = rises->list;
	struct counters now;

	memset(rises, 0, sizeof(*rises));
	read_counters(device, &now);
	for (int i = 0; COUNTER_EXISTS(&now, i); i++) {
		uint64_t earlier = counter_value(before, now.list[i].name);

		if (now.list[i].value <= earlier)
			continue;
		*rise = now.list[i];
		rise++->value -= earlier;
	}
}

/* To the wire's byte order, or from it. */
static void convert_counters(struct counters *counters)
{
	for (int i = 0; i < MAX_COUNTERS; i++) {
		struct counter *counter = &counters->list[i];

		make_printable(counter->name, sizeof(counter->name));
		counter->value = htobe64(counter->value);
	}
}

bool exchange_counters(struct channel *channel, const struct counters *mine,
		       struct counters *theirs)
{
	struct counters sent = *mine;
	bool done;

	convert_counters(&sent);
	done = exchange(channel, MESSAGE_COUNTERS, &sent, theirs, sizeof(sent));
	if (!done)
		memset(theirs, 0, sizeof(*theirs));
	convert_counters(theirs);
	return done;
}
