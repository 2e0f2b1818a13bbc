// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Failing with a message, waiting with a limit, files, and repeatable chance. */

#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

/* How long to watch for what must not happen. */
#define QUIET_MS 50

char activity[128] = "setting up";
static __u64 random_state;

void check_equal_at(const char *file, int line, const char *text,
		    long long actual, long long expected)
{
	if (actual != expected)
		errx(1, "%s:%d: %s: %s is %lld, not %lld", file, line, activity,
		     text, actual, expected);
}

void *check_made_at(const char *file, int line, const char *text, void *object)
{
	if (!object)
		err(1, "%s:%d: %s: %s", file, line, activity, text);
	return object;
}

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* One turn of a polling loop. It sleeps, to leave the CPU to the driver. */
void keep_waiting(double since, const char *what)
{
	double waited = seconds_now() - since;

	check(waited < options.patience, "gave up waiting for %s", what);
	usleep(waited < 0.02 ? 500 : 5000);
}

void let_stragglers_arrive(void)
{
	usleep(QUIET_MS * 1000);
}

static int poll_one(int fd, int milliseconds)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, milliseconds);
}

bool becomes_readable(int fd)
{
	return poll_one(fd, options.patience * 1000) == 1;
}

bool stays_quiet(int fd)
{
	return poll_one(fd, QUIET_MS) == 0;
}

/* The number after the label that starts a line. */
long long file_number(const char *path, const char *label)
{
	FILE *file = check_made(fopen(path, "r"));
	char line[256];

	do {
		check(fgets(line, sizeof(line), file), "no '%s' in %s", label,
		      path);
	} while (strncmp(line, label, strlen(label)));
	fclose(file);
	return atoll(line + strlen(label));
}

void file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	check(fd >= 0 && write(fd, text, strlen(text)) > 0, "%s: %m", path);
	close(fd);
}

void random_seed(__u64 seed)
{
	/* The generator's state must not be zero. */
	random_state = (2 * seed + 1) * 0x9e3779b97f4a7c15;
}

/* Marsaglia's xorshift: cheap enough to fill a gibibyte under emulation. */
static __u64 random_next(void)
{
	random_state ^= random_state << 13;
	random_state ^= random_state >> 7;
	random_state ^= random_state << 17;
	return random_state;
}

__u32 random_below(__u32 bound)
{
	return (random_next() >> 16) % bound;
}

void random_fill(void *bytes, size_t length)
{
	__u8 *next = bytes;
	__u64 word;

	for (; length >= sizeof(word); length -= sizeof(word)) {
		word = random_next();
		next = mempcpy(next, &word, sizeof(word));
	}
	word = random_next();
	memcpy(next, &word, length);
}
