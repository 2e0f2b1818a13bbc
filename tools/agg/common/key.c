// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a key, and proves that it is known. OpenSSL does the cryptography. */

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <string.h>

#include "key.h"

static bool is_line_end(int byte)
{
	return byte == '\r' || byte == '\n';
}

/* Editors add a line's end, and must not make another key by that. */
const char *key_read(const char *path, struct key *key)
{
	FILE *file = fopen(path, "re");
	const char *complaint = NULL;
	int next;

	if (!file)
		return strerror(errno);
	key->length = fread(key->bytes, 1, sizeof(key->bytes), file);
	while (key->length && is_line_end(key->bytes[key->length - 1]))
		key->length--;
	do {
		next = getc(file);
	} while (is_line_end(next));
	if (ferror(file))
		complaint = strerror(errno);
	else if (next != EOF || key->length < KEY_MIN_BYTES)
		complaint = "a key is 16 to 1024 bytes long";
	fclose(file);
	return complaint;
}

bool key_challenge(struct challenge *challenge)
{
	return RAND_bytes(challenge->bytes, sizeof(challenge->bytes)) == 1;
}

bool key_prove(const struct key *key, const struct challenge *challenge,
	       struct proof *proof)
{
	/* With a label, the proof is of no use to the key's other users. */
	const struct {
		char label[16];
		struct challenge challenge;
	} text = { "sroce-agg child", *challenge };

	return HMAC(EVP_sha256(), key->bytes, key->length, (const void *)&text,
		    sizeof(text), proof->bytes, NULL);
}

bool key_is_proved(const struct key *key, const struct challenge *challenge,
		   const struct proof *proof)
{
	struct proof expected;

	return key_prove(key, challenge, &expected) &&
	       !CRYPTO_memcmp(proof, &expected, sizeof(expected));
}
