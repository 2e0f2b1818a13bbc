// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce cc. Only the module knows the parameters and their ranges. */

#include "command.h"
#include "output.h"
#include "request.h"

static void print_param(const struct reply *param, void *context)
{
	const char *unit = reply_string(param, SROCE_A_PARAM_UNIT);

	begin_group(reply_string(param, SROCE_A_PARAM_NAME));
	print_number("value", reply_number(param, SROCE_A_PARAM_VALUE));
	print_number("default", reply_number(param, SROCE_A_PARAM_DEFAULT));
	print_number("min", reply_number(param, SROCE_A_PARAM_MIN));
	print_number("max", reply_number(param, SROCE_A_PARAM_MAX));
	if (*unit)
		print_string("unit", unit);
	end_group();
}

static void print_params(const struct reply *reply)
{
	reply_each_nest(reply, SROCE_A_PARAM, print_param, NULL);
}

static void show(char **words)
{
	show_records(SROCE_CMD_CC_GET, optional_word(words), print_params);
}

static void set(char **words)
{
	struct nl_msg *request =
		new_request(SROCE_CMD_CC_SET, take_word(&words, "the link"));

	do {
		const char *name = take_word(&words, "a parameter");
		uint32_t value = take_quantity(&words, name, QUANTITY_COUNT, 0,
					       UINT32_MAX);
		struct nlattr *nest =
			nla_nest_start(request, SROCE_A_PARAM | NLA_F_NESTED);

		/* With no room for the nest, there is none for these. */
		request_put_string(request, SROCE_A_PARAM_NAME, name);
		request_put(request, SROCE_A_PARAM_VALUE, &value,
			    sizeof(value));
		nla_nest_end(request, nest);
	} while (*words);
	send_request(request, NULL, NULL);
}

static const struct verb verbs[] = {
	{ "show", "[show [LINK]]", show },
	{ "set", "set LINK NAME VALUE [NAME VALUE]...", set },
	{},
};

const struct object cc_object = {
	.name = "cc",
	.help = "DCQCN's parameters, under mlx5's names: rp_ for the sender, np_ for the\n"
		"receiver. \"show\" gives their ranges. \"set\" changes all or nothing.",
	.verbs = verbs,
};
