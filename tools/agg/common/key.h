/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The key that a node can require. The node sends a random challenge, and its
 * child answers with an HMAC-SHA-256 of that. The key itself never travels.
 */
#ifndef AGG_KEY_H
#define AGG_KEY_H

#include "protocol.h"

#define KEY_MIN_BYTES 16
#define KEY_MAX_BYTES 1024

struct key {
	size_t length; /* 0 if there is no key */
	uint8_t bytes[KEY_MAX_BYTES];
};

/* Returns NULL, or what is wrong with the file. */
const char *key_read(const char *path, struct key *key);

/* These return false if the crypto library fails. */
bool key_challenge(struct challenge *challenge);
bool key_prove(const struct key *key, const struct challenge *challenge,
	       struct proof *proof);

bool key_is_proved(const struct key *key, const struct challenge *challenge,
		   const struct proof *proof);

#endif
