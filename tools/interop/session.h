/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The two ends, and what they have agreed on. */
#ifndef SROCE_INTEROP_SESSION_H
#define SROCE_INTEROP_SESSION_H

#include "channel.h"
#include "device.h"

/* The near end connects, and the far end listens. */
enum end {
	NEAR,
	FAR,
	END_COUNT
};

struct session {
	struct channel channel;
	struct device device;
	enum end me;
	struct hello hellos[END_COUNT]; /* checked, and in this host's order */
	uint32_t mtu;
	uint32_t read_depth;
	uint32_t timeout_ms;
	uint32_t speed_ms;
	/* Both ends count alike, so these need not be sent. */
	uint32_t qps_made;
	uint32_t steps_made;
};

static inline enum end other_end(enum end end)
{
	return end == NEAR ? FAR : NEAR;
}

static inline const char *end_name(enum end end)
{
	return end == NEAR ? "near" : "far";
}

/* 4 or 6. */
int ip_version(const struct hello *hello);
/* Ends the program if it cannot. */
void open_session(struct session *session, const struct options *options);

#endif
