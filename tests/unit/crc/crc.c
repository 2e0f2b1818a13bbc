// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The module's CRC engines, in user space, where no emulator is needed:
 * "check" compares each with a plain CRC, and "bench" times each. On x86 it
 * times libdeflate and ISA-L too.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __x86_64__
#include <isa-l/crc.h>
#include <libdeflate.h>
#else
#include <sys/auxv.h>
#endif

#include "wire/crc_arm64.h"
#include "wire/crc_x86.h"

#define ROOM 4300
#define GUARD 0xa5
#define ROUNDS 300
#define CALLS 2000

struct routine {
	const char *name;
	u32 (*copy)(u32 crc, void *dst, const void *src, size_t len);
	u32 (*crc)(u32 crc, const void *data, size_t len);
	size_t min_len;
	bool runs;
};

static u8 source[ROOM] __attribute__((aligned(64)));
static u8 target[ROOM] __attribute__((aligned(64)));

static u32 plain_crc(u32 crc, const u8 *data, size_t len)
{
	for (size_t i = 0; i < 8 * len; i++)
		crc = crc >> 1 ^
		      ((crc ^ data[i / 8] >> i % 8) & 1) * 0xedb88320;
	return crc;
}

static void check(const struct routine *engine)
{
	for (size_t len = engine->min_len; len < ROOM - 128; len++) {
		const u8 *src = source + random() % 64;
		u8 *dst = target + 1 + random() % 64;
		u32 seed = random(), expected = plain_crc(seed, src, len);

		memset(target, GUARD, sizeof(target));
		if (engine->crc(seed, src, len) != expected ||
		    engine->copy(seed, dst, src, len) != expected ||
		    memcmp(dst, src, len) || dst[-1] != GUARD ||
		    dst[len] != GUARD)
			errx(1, "%s is wrong at %zu bytes", engine->name, len);
	}
	printf("%s agrees\n", engine->name);
}

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The best round is the one that nothing else on the machine disturbed. */
static double best_time(const struct routine *routine, size_t len)
{
	double best = 1e9;

	for (int round = 0; round < ROUNDS; round++) {
		double began = nanoseconds(), took;

		/* A payload follows a BTH in its packet. */
		for (int call = 0; call < CALLS; call++)
			routine->copy(call, target + 12, source, len);
		took = (nanoseconds() - began) / CALLS;
		best = took < best ? took : best;
	}
	return best;
}

static void bench(const struct routine *routine)
{
	printf("%-20s %6.1f GB/s at 1 KiB %6.1f GB/s at 4 KiB\n", routine->name,
	       1024 / best_time(routine, 1024),
	       4096 / best_time(routine, 4096));
}

#define ENGINE(name, min_len, needs)                                       \
	((struct routine){ #name, sroce_crc_copy_##name, sroce_crc_##name, \
			   min_len, needs })

static void try_engine(struct routine engine, bool timing)
{
	if (engine.runs)
		(timing ? bench : check)(&engine);
	else
		printf("%s needs another CPU\n", engine.name);
}

#ifdef __x86_64__
static u32 with_libdeflate(u32 crc, void *dst, const void *src, size_t len)
{
	crc = libdeflate_crc32(crc, src, len);
	memcpy(dst, src, len);
	return crc;
}

static u32 with_isal(u32 crc, void *dst, const void *src, size_t len)
{
	crc = crc32_gzip_refl(crc, src, len);
	memcpy(dst, src, len);
	return crc;
}

static void try_engines(bool timing)
{
	bool clmul = __builtin_cpu_supports("pclmul");
	bool wide = __builtin_cpu_supports("vpclmulqdq");

	try_engine(ENGINE(sse, SROCE_CRC_X86_MIN_LEN, clmul), timing);
	try_engine(ENGINE(avx, SROCE_CRC_X86_MIN_LEN,
			  clmul && __builtin_cpu_supports("avx")),
		   timing);
	try_engine(ENGINE(avx2, SROCE_CRC_X86_WIDE_MIN_LEN,
			  wide && __builtin_cpu_supports("avx2")),
		   timing);
	try_engine(ENGINE(avx512, SROCE_CRC_X86_WIDE_MIN_LEN,
			  wide && __builtin_cpu_supports("avx512vl")),
		   timing);
	if (!timing)
		return;
	bench(&(struct routine){ .name = "libdeflate, memcpy",
				 .copy = with_libdeflate });
	bench(&(struct routine){ .name = "ISA-L, memcpy", .copy = with_isal });
}
#else
static void try_engines(bool timing)
{
	bool has_crc = getauxval(AT_HWCAP) & HWCAP_CRC32;

	if (has_crc)
		sroce_crc_arm64_init();
	try_engine(ENGINE(arm64, 0, has_crc), timing);
}
#endif

int main(int argc, char **argv)
{
	bool timing = argc == 2 && !strcmp(argv[1], "bench");

	if (!timing && (argc != 2 || strcmp(argv[1], "check")))
		errx(2, "say check or bench");
	for (size_t i = 0; i < sizeof(source); i++)
		source[i] = random();
	try_engines(timing);
	return 0;
}
