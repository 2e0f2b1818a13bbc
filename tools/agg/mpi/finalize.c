// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes over MPI_Finalize. MPICH drops its locks as it begins to end, so our
 * threads must end before that, and they wait for the other ranks' threads.
 *
 * But another rank may first need a message that the program sends when its
 * attributes of MPI_COMM_SELF are deleted. So we delete those before we wait,
 * the latest first as MPI would. MPI cannot list them, so we keep their keys.
 */

#include <pthread.h>
#include <stdlib.h>

#include "communicator.h"

struct self_key {
	SLIST_ENTRY(self_key) next;
	int key;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SLIST_HEAD(, self_key) self_keys; /* under the lock */

static void forget_locked(int key)
{
	struct self_key *entry;

	SLIST_FOREACH(entry, &self_keys, next) {
		if (entry->key == key) {
			SLIST_REMOVE(&self_keys, entry, self_key, next);
			free(entry);
			return;
		}
	}
}

int MPI_Comm_set_attr(MPI_Comm comm, int key, void *value)
{
	int error = PMPI_Comm_set_attr(comm, key, value);
	struct self_key *entry;

	if (error || comm != MPI_COMM_SELF)
		return error;
	/* Without memory, the attribute is left for MPI to delete. */
	entry = malloc(sizeof(*entry));
	if (!entry)
		return MPI_SUCCESS;
	entry->key = key;
	pthread_mutex_lock(&lock);
	forget_locked(key);
	SLIST_INSERT_HEAD(&self_keys, entry, next);
	pthread_mutex_unlock(&lock);
	return MPI_SUCCESS;
}

int MPI_Comm_delete_attr(MPI_Comm comm, int key)
{
	if (comm == MPI_COMM_SELF) {
		pthread_mutex_lock(&lock);
		forget_locked(key);
		pthread_mutex_unlock(&lock);
	}
	return PMPI_Comm_delete_attr(comm, key);
}

/* No other thread of the program's is in MPI now. */
int MPI_Finalize(void)
{
	while (!SLIST_EMPTY(&self_keys))
		MPI_Comm_delete_attr(MPI_COMM_SELF,
				     SLIST_FIRST(&self_keys)->key);
	communicators_end();
	return PMPI_Finalize();
}
