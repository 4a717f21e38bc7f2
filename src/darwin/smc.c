/* SPDX-License-Identifier: MIT */
/* The System Management Controller, which is sent nothing but the three commands that read. */
#include <fnmatch.h>
#include <stddef.h>

#include "darwin/frameworks.h"
#include "darwin/system.h"

#define SELECTOR 2
#define KEY_LIMIT 256
#define CODE(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

enum command { COMMAND_READ = 5, COMMAND_KEY_AT = 8, COMMAND_DESCRIBE = 9 };

struct packet {
	uint32_t key;
	uint8_t unused[24];
	uint32_t size, type, attributes;
	uint8_t result, status, command;
	uint32_t index;
	uint8_t data[32];
};

_Static_assert(sizeof(struct packet) == 80 && offsetof(struct packet, command) == 42,
	       "the kernel's layout");

/* The keys that match PATTERN, which differ from chip to chip. None is before FIRST or after LAST.
 */
struct key_set {
	const char *pattern;
	uint32_t first, last;
	bool is_listed;
	size_t n_keys;
	struct packet keys[KEY_LIMIT]; /* each with its size and type */
};

static io_ref connection;

static bool call(enum command command, struct packet request, struct packet *reply)
{
	request.command = command;
	*reply = (struct packet){ 0 };
	return !apple.IOConnectCallStructMethod(connection, SELECTOR, &request, sizeof(request),
						reply, &(size_t){ sizeof(*reply) }) &&
	       !reply->result;
}

static bool describe(uint32_t key, struct packet *description)
{
	struct packet reply;
	const bool known = call(COMMAND_DESCRIBE, (struct packet){ .key = key }, &reply);

	*description = (struct packet){ .key = key, .size = reply.size, .type = reply.type };
	return known;
}

static const char *spell(uint32_t code, char text[5])
{
	for (int i = 0; i < 4; i++)
		text[i] = (char)(code >> (24 - 8 * i));
	text[4] = '\0';
	return text;
}

/* The index is sorted, and has thousands of keys. */
static bool list_keys(struct key_set *set)
{
	struct packet reply;
	char name[5];

	if (!describe(CODE('#', 'K', 'E', 'Y'), &reply) || !call(COMMAND_READ, reply, &reply))
		return false;

	const uint32_t count = CODE(reply.data[0], reply.data[1], reply.data[2], reply.data[3]);
	uint32_t at = 0;

	for (uint32_t end = count; at < end;) {
		const uint32_t middle = at + (end - at) / 2;

		if (!call(COMMAND_KEY_AT, (struct packet){ .index = middle }, &reply))
			return false;
		if (reply.key < set->first)
			at = middle + 1;
		else
			end = middle;
	}
	for (set->n_keys = 0; at < count && set->n_keys < KEY_LIMIT; at++) {
		if (!call(COMMAND_KEY_AT, (struct packet){ .index = at }, &reply))
			return false;
		if (reply.key > set->last)
			break;
		if (fnmatch(set->pattern, spell(reply.key, name), 0) == 0)
			set->n_keys += describe(reply.key, &set->keys[set->n_keys]);
	}
	return true;
}

/* NULL for a key that is not a float, or could not be read. */
static json_t *read_float(const struct packet *description)
{
	struct packet reply;
	float number;

	if (description->type != CODE('f', 'l', 't', ' ') || description->size != sizeof(number) ||
	    !call(COMMAND_READ, *description, &reply))
		return NULL;
	memcpy(&number, reply.data, sizeof(number));
	return json_real(number);
}

static json_t *read_keys(struct key_set *set)
{
	char name[5];

	if (!connection) {
		AUTO(io_release) io_ref service = registry_find("AppleSMC", "AppleSMCKeysEndpoint");

		if (!service)
			return absence("the registry has no AppleSMCKeysEndpoint");
		if (apple.IOServiceOpen(service, mach_task_self(), 0, &connection)) {
			connection = 0;
			return failure(VALUE_DENIED, "the SMC refused a connection");
		}
	}
	set->is_listed = set->is_listed || list_keys(set);
	if (!set->is_listed)
		return failure(VALUE_INVALID, "the SMC did not list its keys");

	json_t *values = json_object();
	for (size_t i = 0; i < set->n_keys; i++)
		json_object_set_new(values, spell(set->keys[i].key, name),
				    read_float(&set->keys[i]) ?: json_null());
	return values;
}

json_t *smc_temperatures(void)
{
	static struct key_set set = { "Tg??", CODE('T', 'g', 0, 0), .last = CODE('T', 'h', 0, 0) };

	return read_keys(&set);
}

json_t *smc_fans(void)
{
	static struct key_set set = { "F?Ac", CODE('F', '0', 0, 0),
				      .last = CODE('F', '9', 'B', 0) };

	return read_keys(&set);
}

void smc_close(void)
{
	if (connection)
		apple.IOServiceClose(connection);
	connection = 0;
}
