/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Collective operations that a tree of sroce-aggd nodes carries out.
 *
 * Every member of a group makes the same calls in the same order, with the same
 * count, type, operation and root. Functions return 0 or a negative errno value.
 * Any error ends the group: the other members get one too, within ten seconds,
 * and all later calls fail. Leave the group then, or rebuild it.
 *
 * Each group has a thread, so operations advance without further calls. Any
 * thread may use a group. A child of fork() may not.
 */
#ifndef SROCE_AGG_H
#define SROCE_AGG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SROCE_AGG_DEFAULT_PORT "4792"
#define SROCE_AGG_KEY_VARIABLE "SROCE_AGG_KEY_FILE"
#define SROCE_AGG_MAX_MEMBERS 4096
#define SROCE_AGG_MAX_NAME 63

enum sroce_agg_type {
	SROCE_AGG_INT8,
	SROCE_AGG_UINT8,
	SROCE_AGG_INT16,
	SROCE_AGG_UINT16,
	SROCE_AGG_INT32,
	SROCE_AGG_UINT32,
	SROCE_AGG_INT64,
	SROCE_AGG_UINT64,
	SROCE_AGG_FLOAT16,
	SROCE_AGG_BFLOAT16,
	SROCE_AGG_FLOAT32,
	SROCE_AGG_FLOAT64,
};

enum sroce_agg_op {
	/* Integers wrap. A NaN among the inputs makes a NaN. */
	SROCE_AGG_SUM,
	SROCE_AGG_MIN,
	SROCE_AGG_MAX,
	/* Of struct { TYPE value; int32_t index; }. Ties go to the lower index. */
	SROCE_AGG_MINLOC,
	SROCE_AGG_MAXLOC,
	/* Of integers: bitwise, and logical. */
	SROCE_AGG_BAND,
	SROCE_AGG_BOR,
	SROCE_AGG_BXOR,
	SROCE_AGG_LAND,
	SROCE_AGG_LOR,
	SROCE_AGG_LXOR,
};

struct sroce_agg_group;

/*
 * Returns once ranks 0 to size - 1 have joined under this name, at any nodes of
 * one tree. The name is then free again. @node is a host name or an IP address,
 * and may have a port, as in "192.0.2.1:4000" or "[2001:db8::1]:4000"; any other
 * text is -EINVAL. A negative timeout is none.
 *
 * If the node requires a key, the environment variable SROCE_AGG_KEY_FILE names
 * the file that holds it. A missing or wrong key is -EKEYREJECTED, and a file
 * that cannot be read as a key is -ENOKEY.
 */
int sroce_agg_join(const char *node, const char *name, unsigned int rank,
		   unsigned int size, int timeout_ms,
		   struct sroce_agg_group **group);
/* Abandons any operation that has not ended. No other call may be under way. */
void sroce_agg_leave(struct sroce_agg_group *group);

/*
 * Ends *@group if it has not failed, and replaces it with one of the same name
 * and members, at @node. Every member must call this. It tries until the time is
 * up, so the node may still be restarting. No other call may be under way.
 *
 * *@completed is the number of operations since sroce_agg_join() that have ended
 * well at every member. The program resumes with the next one, which may have
 * ended well here or have written a part of its output. Later tickets are void.
 *
 * After an error *@group is the old one, to be rebuilt or left.
 */
int sroce_agg_rebuild(struct sroce_agg_group **group, const char *node,
		      int timeout_ms, uint64_t *completed);

/*
 * With a NULL @ticket these wait for the operation. Otherwise they only start
 * it, and its buffers are in use until sroce_agg_wait() has reported its end.
 * @input may be @output. Buffers need no alignment and no registration.
 */
int sroce_agg_barrier(struct sroce_agg_group *group, uint64_t *ticket);
int sroce_agg_allreduce(struct sroce_agg_group *group, const void *input,
			void *output, size_t count, enum sroce_agg_type type,
			enum sroce_agg_op op, uint64_t *ticket);
/* Only @root needs an @output. */
int sroce_agg_reduce(struct sroce_agg_group *group, const void *input,
		     void *output, size_t count, enum sroce_agg_type type,
		     enum sroce_agg_op op, unsigned int root, uint64_t *ticket);
int sroce_agg_broadcast(struct sroce_agg_group *group, void *buffer,
			size_t bytes, unsigned int root, uint64_t *ticket);

/* Returns -EINPROGRESS if the time is up first. That does not end the group. */
int sroce_agg_wait(struct sroce_agg_group *group, uint64_t ticket,
		   int timeout_ms);

/* What an error means here. */
const char *sroce_agg_strerror(int error);

#ifdef __cplusplus
}
#endif

#endif
