// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Some MPI libraries' handles are no constants, so the tables are not static. */

#include "translate.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

/* Ours come in order of size, each with a sign and then without. */
#define INTEGER(c) \
	(SROCE_AGG_INT8 + 2 * __builtin_ctz(sizeof(c)) + ((c)~0ULL > 0))

enum family {
	ARITHMETIC = 1,
	LOCATING = 2,
	BITWISE = 4,
	LOGICAL = 8,
	WHOLE = ARITHMETIC | BITWISE | LOGICAL,
};

bool translate(MPI_Datatype their_type, MPI_Op their_op,
	       enum sroce_agg_type *type, enum sroce_agg_op *op)
{
	const struct {
		MPI_Datatype theirs;
		enum sroce_agg_type ours;
		enum family allowed;
	} types[] = {
		{ MPI_DOUBLE, SROCE_AGG_FLOAT64, ARITHMETIC },
		{ MPI_FLOAT, SROCE_AGG_FLOAT32, ARITHMETIC },
		{ MPI_INT, INTEGER(int), WHOLE },
		{ MPI_UNSIGNED, INTEGER(unsigned int), WHOLE },
		{ MPI_LONG, INTEGER(long), WHOLE },
		{ MPI_UNSIGNED_LONG, INTEGER(unsigned long), WHOLE },
		{ MPI_LONG_LONG, INTEGER(long long), WHOLE },
		{ MPI_UNSIGNED_LONG_LONG, INTEGER(unsigned long long), WHOLE },
		{ MPI_SHORT, INTEGER(short), WHOLE },
		{ MPI_UNSIGNED_SHORT, INTEGER(unsigned short), WHOLE },
		{ MPI_SIGNED_CHAR, SROCE_AGG_INT8, WHOLE },
		{ MPI_UNSIGNED_CHAR, SROCE_AGG_UINT8, WHOLE },
		{ MPI_INT8_T, SROCE_AGG_INT8, WHOLE },
		{ MPI_UINT8_T, SROCE_AGG_UINT8, WHOLE },
		{ MPI_INT16_T, SROCE_AGG_INT16, WHOLE },
		{ MPI_UINT16_T, SROCE_AGG_UINT16, WHOLE },
		{ MPI_INT32_T, SROCE_AGG_INT32, WHOLE },
		{ MPI_UINT32_T, SROCE_AGG_UINT32, WHOLE },
		{ MPI_INT64_T, SROCE_AGG_INT64, WHOLE },
		{ MPI_UINT64_T, SROCE_AGG_UINT64, WHOLE },
		{ MPI_BYTE, SROCE_AGG_UINT8, BITWISE },
		{ MPI_C_BOOL, INTEGER(bool), LOGICAL },
		{ MPI_DOUBLE_INT, SROCE_AGG_FLOAT64, LOCATING },
		{ MPI_FLOAT_INT, SROCE_AGG_FLOAT32, LOCATING },
		{ MPI_LONG_INT, INTEGER(long), LOCATING },
		{ MPI_2INT, INTEGER(int), LOCATING },
		{ MPI_SHORT_INT, INTEGER(short), LOCATING },
	};
	const struct {
		MPI_Op theirs;
		enum family family;
	} ops[] = {
		[SROCE_AGG_SUM] = { MPI_SUM, ARITHMETIC },
		[SROCE_AGG_MIN] = { MPI_MIN, ARITHMETIC },
		[SROCE_AGG_MAX] = { MPI_MAX, ARITHMETIC },
		[SROCE_AGG_MINLOC] = { MPI_MINLOC, LOCATING },
		[SROCE_AGG_MAXLOC] = { MPI_MAXLOC, LOCATING },
		[SROCE_AGG_BAND] = { MPI_BAND, BITWISE },
		[SROCE_AGG_BOR] = { MPI_BOR, BITWISE },
		[SROCE_AGG_BXOR] = { MPI_BXOR, BITWISE },
		[SROCE_AGG_LAND] = { MPI_LAND, LOGICAL },
		[SROCE_AGG_LOR] = { MPI_LOR, LOGICAL },
		[SROCE_AGG_LXOR] = { MPI_LXOR, LOGICAL },
	};
	int t = 0, o = 0;

	while (t < COUNT(types) && types[t].theirs != their_type)
		t++;
	while (o < COUNT(ops) && ops[o].theirs != their_op)
		o++;
	if (t == COUNT(types) || o == COUNT(ops))
		return false;
	*type = types[t].ours;
	*op = o;
	return types[t].allowed & ops[o].family;
}
