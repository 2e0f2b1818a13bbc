// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes untrusted names safe to print, whatever the locale. */

#include <stdbool.h>

#include "escape.h"

#define INVALID (-1)

/* Returns the first character's length. An invalid byte stands alone. */
static int decode(const char *text, int *code)
{
	static const int least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = *text;
	int length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
	int value = lead & (0x7f >> length);

	*code = lead < 0x80 ? lead : INVALID;
	if (lead < 0xc0 || lead >= 0xf8)
		return 1;
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (text[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff ||
	    (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

/* Unicode's line breaks and changes of direction count too. */
static bool is_printable(int code)
{
	return code >= ' ' && !(code >= 0x7f && code <= 0x9f) &&
	       !(code >= 0x2028 && code <= 0x202e) &&
	       !(code >= 0x2066 && code <= 0x2069);
}

void write_printable(FILE *file, const char *text)
{
	while (*text) {
		int code, length = decode(text, &code);

		for (; length--; text++)
			fprintf(file,
				is_printable(code) && code != '\\' ? "%c" :
								     "\\x%02x",
				(unsigned char)*text);
	}
}

void write_json_string(FILE *file, const char *text)
{
	fputc('"', file);
	while (*text) {
		int code, length = decode(text, &code);

		if (is_printable(code) && code != '\\' && code != '"')
			fwrite(text, 1, length, file);
		else
			fprintf(file, "\\u%04x",
				code == INVALID ? 0xfffd : code);
		text += length;
	}
	fputc('"', file);
}
