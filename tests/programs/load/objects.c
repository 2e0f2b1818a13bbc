// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-objects qps|mrs COUNT DEVICE DEVICE
 *
 * Creates and destroys idle connected QPs with the smallest rings, half on each
 * device, or one-page MRs on the first. Prints the time and the kernel memory
 * that took, as JSON. The memory is the whole machine's, so it must be idle.
 */

#include <glob.h>
#include <unistd.h>

#include "load.h"

#define MAX_COUNT 1000000

struct options options = { .mtu = IBV_MTU_1024, .depth = 1, .ack_timeout = 14 };

static struct host *near, *far;

/* The sum of the numbers that @format finds at the starts of a file's lines. */
static long sum_in(const char *path, const char *format)
{
	FILE *file = made(fopen(path, "r"), path);
	long sum = 0, value;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, format, &value) == 1)
			sum += value;
	fclose(file);
	return sum;
}

/* Empties the CPUs' own lists, whose objects would count as in use. */
static void shrink_slabs(void)
{
	glob_t found;

	if (glob("/sys/kernel/slab/*/shrink", 0, NULL, &found))
		errx(1, "sysfs shows no slab caches");
	for (char **path = found.gl_pathv; *path; path++) {
		FILE *file = made(fopen(*path, "w"), *path);

		fputc('1', file);
		done(fclose(file), *path);
	}
	globfree(&found);
}

/* New objects fill these holes before they take any page. */
static long free_slab_bytes(void)
{
	FILE *file = made(fopen("/proc/slabinfo", "r"), "slabinfo");
	long used, all, size, sum = 0;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %ld %ld %ld", &used, &all, &size) == 3)
			sum += (all - used) * size;
	fclose(file);
	return sum;
}

/* Memory that is not free, a program's or a file's, less a constant. */
static long kernel_bytes(void)
{
	long pages;

	/* Let deferred frees happen. */
	sleep(2);
	shrink_slabs();
	/* Reading this folds the CPUs' counts into the totals. */
	sum_in("/proc/sys/vm/stat_refresh", "%ld");
	pages = sum_in("/proc/vmstat", "nr_free_pages %ld") +
		sum_in("/proc/zoneinfo", " count: %ld") +
		sum_in("/proc/vmstat", "nr_anon_pages %ld") +
		sum_in("/proc/vmstat", "nr_file_pages %ld");
	return -pages * getpagesize() - free_slab_bytes();
}

static long ring_bytes(void)
{
	FILE *maps = made(fopen("/proc/self/maps", "r"), "maps");
	unsigned long start, end, sum = 0;
	char line[256];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "/uverbs") &&
		    sscanf(line, "%lx-%lx", &start, &end) == 2)
			sum += end - start;
	fclose(maps);
	return sum;
}

static void create_qps(void **objects, long count)
{
	for (long i = 0; i < count; i += 2) {
		struct flow flow = { .opcode = IBV_WR_RDMA_WRITE, .depth = 1 };

		flow_connect(&flow, near, far);
		objects[i] = flow.requester.qp;
		objects[i + 1] = flow.responder.qp;
	}
}

static void create_mrs(void **objects, long count)
{
	for (long i = 0; i < count; i++)
		objects[i] = made(ibv_reg_mr(near->pd, near->mr->addr,
					     near->mr->length, ACCESS),
				  "registering memory");
}

static void destroy(bool qps, void **objects, long count)
{
	for (long i = 0; i < count; i++)
		done(qps ? ibv_destroy_qp(objects[i]) :
			   ibv_dereg_mr(objects[i]),
		     "destroying");
}

static void measure(bool qps, long count)
{
	void (*create)(void **objects, long count) = qps ? create_qps :
							   create_mrs;
	void **objects = made(calloc(count, sizeof(*objects)), "calloc");
	long rings = ring_bytes(), kernel, began;

	/* The first ones pay for reading code from the disk. */
	create(objects, 2);
	destroy(qps, objects, 2);

	kernel = kernel_bytes();
	began = now_us();
	create(objects, count);
	printf("{\"create_us\": %ld", now_us() - began);
	printf(", \"kernel_bytes\": %ld", kernel_bytes() - kernel);
	printf(", \"ring_bytes\": %ld", ring_bytes() - rings);

	began = now_us();
	destroy(qps, objects, count);
	printf(", \"destroy_us\": %ld}\n", now_us() - began);
	free(objects);
}

int main(int argc, char **argv)
{
	long count;
	char *end;

	if (argc != 5 || (strcmp(argv[1], "qps") && strcmp(argv[1], "mrs")))
		errx(2, "usage: sroce-objects qps|mrs COUNT DEVICE DEVICE");
	count = strtol(argv[2], &end, 10);
	if (*end || count < 2 || count > MAX_COUNT || count % 2)
		errx(2, "the count is an even number up to %d", MAX_COUNT);
	near = host_open(argv[3], 1, 1);
	far = host_open(argv[4], 1, 1);
	measure(!strcmp(argv[1], "qps"), count);
	return 0;
}
