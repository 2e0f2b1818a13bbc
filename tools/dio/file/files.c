// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens and closes files, and decides whether each one's path is direct. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "files.h"

#define DEFAULT_QUEUES 8

int files_open(struct sroce_dio *dio, const struct sroce_dio_options *options)
{
	struct files *files;

	if (options->address || options->subsystem_nqn || options->host_nqn ||
	    options->port || options->namespace_id || options->queue_depth ||
	    options->keep_alive_ms)
		return dio_error(
			EINVAL,
			"a handle for files takes only timeout_ms and queues");
	files = calloc(1, sizeof(*files));
	if (!files)
		return dio_cannot(ENOMEM, "make a handle");
	files->dio = dio;
	files->queues = options->queues ?: DEFAULT_QUEUES;
	files->local_route.peer = "device";
	TAILQ_INIT(&files->waiting);
	TAILQ_INIT(&files->accesses);
	pthread_cond_init(&files->access_ended, NULL);
	pthread_cond_init(&files->has_work, NULL);
	pthread_mutex_init(&files->route_lock, NULL);
	dio->files = files;
	return 0;
}

void files_destroy(struct files *files)
{
	struct nfs_server *server;

	while (!LIST_EMPTY(&files->open))
		sroce_dio_file_close(LIST_FIRST(&files->open));
	while ((server = SLIST_FIRST(&files->servers))) {
		SLIST_REMOVE_HEAD(&files->servers, link);
		nfs_server_destroy(server);
	}
	staging_destroy(files);
	pthread_mutex_destroy(&files->route_lock);
	pthread_cond_destroy(&files->access_ended);
	pthread_cond_destroy(&files->has_work);
	free(files);
}

static struct nfs_server *find_or_add(struct files *files,
				      const struct nfs_endpoint *endpoint)
{
	struct nfs_server *server;

	SLIST_FOREACH(server, &files->servers, link)
		if (!memcmp(&server->endpoint, endpoint, sizeof(*endpoint)))
			return server;
	server = nfs_server_create(endpoint, files->queues,
				   files->dio->timeout_ms);
	if (server)
		SLIST_INSERT_HEAD(&files->servers, server, link);
	return server;
}

/* Fails with the reason why the file must be staged. */
static int find_direct_path(struct sroce_dio_file *file,
			    const struct statx *status, unsigned int flags)
{
	uint32_t access = file->readable ? NFS_ACCESS_READ : 0;
	struct sroce_dio *dio = file->dio;
	struct nfs_endpoint endpoint;
	int err;

	if (flags & SROCE_DIO_ALWAYS_STAGE)
		return dio_error(EOPNOTSUPP, "staging was asked for");
	if (!S_ISREG(status->stx_mode))
		return dio_error(EOPNOTSUPP, "it is a block device");
	err = nfs_describe_file(file->fd, file->device, &endpoint, &file->nfs);
	if (err)
		return err;
	pthread_mutex_lock(&dio->lock);
	file->nfs.server = find_or_add(dio->files, &endpoint);
	pthread_mutex_unlock(&dio->lock);
	if (!file->nfs.server)
		return dio_cannot(ENOMEM, "keep track of its server");
	if (file->writable)
		access |= NFS_ACCESS_MODIFY | NFS_ACCESS_EXTEND;
	return nfs_check_file(&file->nfs, file->inode, access);
}

static int take_descriptor(struct sroce_dio_file *file, struct statx *status)
{
	int mode = fcntl(file->fd, F_GETFL);

	if (mode < 0 || statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
			      STATX_TYPE | STATX_INO, status))
		return dio_cannot(errno, "use the file");
	if (!S_ISREG(status->stx_mode) && !S_ISBLK(status->stx_mode))
		return dio_error(
			EINVAL,
			"it is neither a regular file nor a block device");
	file->device = makedev(status->stx_dev_major, status->stx_dev_minor);
	file->inode = status->stx_ino;
	file->readable = (mode & O_ACCMODE) == O_RDONLY ||
			 (mode & O_ACCMODE) == O_RDWR;
	file->writable = (mode & O_ACCMODE) == O_WRONLY ||
			 (mode & O_ACCMODE) == O_RDWR;
	file->has_o_direct = mode & O_DIRECT;
	if (mode & O_PATH)
		return dio_error(EBADF, "the file is open only as a path");
	/* Linux would ignore each write's offset, and the server would not. */
	if (file->writable && mode & O_APPEND)
		return dio_error(EINVAL, "the file is open with O_APPEND");
	return 0;
}

static int set_up(struct sroce_dio_file *file, unsigned int flags)
{
	struct statx status;
	int err = take_descriptor(file, &status);

	if (err || !find_direct_path(file, &status, flags))
		return err;
	file->why_staged = strdup(sroce_dio_last_error());
	return file->why_staged ? 0 : dio_cannot(ENOMEM, "open the file");
}

int sroce_dio_file_open(struct sroce_dio *dio, int fd, unsigned int flags,
			struct sroce_dio_file **opened)
{
	struct sroce_dio_file *file;
	int err;

	if (!dio || !opened)
		return dio_error(EINVAL, "an argument is NULL");
	if (!dio->files)
		return dio_error(EINVAL, "the handle is for a namespace");
	if (flags & ~SROCE_DIO_ALWAYS_STAGE)
		return dio_error(EINVAL, "unknown flags %#x", flags);
	file = malloc(sizeof(*file));
	if (!file)
		return dio_cannot(ENOMEM, "open the file");
	*file = (struct sroce_dio_file){ .dio = dio,
					 .fd = fd,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .buffered_fd = -1 };
	err = set_up(file, flags);
	if (err) {
		free(file);
		return err;
	}
	pthread_mutex_lock(&dio->lock);
	LIST_INSERT_HEAD(&dio->files->open, file, link);
	pthread_mutex_unlock(&dio->lock);
	*opened = file;
	return 0;
}

int sroce_dio_file_close(struct sroce_dio_file *file)
{
	bool is_busy;

	if (!file)
		return 0;
	pthread_mutex_lock(&file->dio->lock);
	is_busy = file->users;
	if (!is_busy)
		LIST_REMOVE(file, link);
	pthread_mutex_unlock(&file->dio->lock);
	if (is_busy)
		return dio_error(EBUSY, "a request is using the file");
	/* A writeback error also reaches fdatasync() on the caller's descriptor. */
	if (file->buffered_fd >= 0)
		close(file->buffered_fd);
	pthread_mutex_destroy(&file->lock);
	free(file->why_staged);
	free(file);
	return 0;
}

const char *sroce_dio_file_why_staged(const struct sroce_dio_file *file)
{
	return file->why_staged;
}
