/* SPDX-License-Identifier: MIT */
/* NVLink: the state, far end, speed, traffic and errors of each link. */
#include "drivers/nvml/query.h"

#define SOURCE "nvmlDeviceGetFieldValues"
#define KIBIBYTE 1024

static struct value field_value(struct query *query, enum nvml_code code,
				const struct nvml_field_value *entry, int64_t scale)
{
	code = code ?: entry->code;
	/* A driver refuses an id that is newer than it, and a link that is not in use. */
	if (code != NV_SUCCESS)
		return query_failure(
			query, code == NV_ERROR_INVALID_ARGUMENT ? NV_ERROR_NOT_SUPPORTED : code);
	switch (entry->type) {
	case NV_VALUE_TYPE_UNSIGNED_INT:
		return query_value(query, code, entry->as_uint, scale);
	case NV_VALUE_TYPE_UNSIGNED_LONG:
		return query_value(query, code, entry->as_ulong, scale);
	case NV_VALUE_TYPE_UNSIGNED_LONG_LONG:
		return query_value(query, code, entry->as_ullong, scale);
	default:
		return value_missing(VALUE_INVALID);
	}
}

static struct value read_field(struct query *query, unsigned int id)
{
	struct nvml_field_value entry = { .id = id };
	const enum nvml_code code = NVML(nvmlDeviceGetFieldValues, query->handle, 1, &entry);

	return field_value(query, code, &entry, 1);
}

/* Asks ID of every link in one call, for the value at OFFSET in it. False if no link has the id. */
static bool read_column(struct query *query, unsigned int id, size_t offset, int64_t scale)
{
	struct reading *reading = query->reading;
	struct nvml_field_value entries[GPU_LINK_LIMIT] = { 0 };
	bool supported = false;

	for (unsigned int i = 0; i < reading->n_links; i++) {
		entries[i].id = id;
		entries[i].scope = i;
	}

	const enum nvml_code code =
		NVML(nvmlDeviceGetFieldValues, query->handle, (int)reading->n_links, entries);
	for (size_t i = 0; i < reading->n_links; i++) {
		const struct value value = field_value(query, code, &entries[i], scale);

		memcpy((char *)&reading->links[i] + offset, &value, sizeof(value));
		supported |= value.state != VALUE_UNSUPPORTED;
	}
	return supported;
}

#define COLUMN(query, id, member, scale) \
	read_column(query, NV_FI_DEV_NVLINK_##id, offsetof(struct link, member), scale)
#define FOREACH_LINK(link, query)                            \
	for (struct link * (link) = (query)->reading->links; \
	     (link) < (query)->reading->links + (query)->reading->n_links; (link)++)
#define NUMBER_OF(link, query) ((unsigned int)((link) - (query)->reading->links))

_Static_assert((int)LINK_DOWN == NV_NVLINK_STATE_INACTIVE &&
		       (int)LINK_UP == NV_NVLINK_STATE_ACTIVE &&
		       (int)LINK_ASLEEP == NV_NVLINK_STATE_SLEEP,
	       "NVML's number is taken for the state");

/* Returns how many links work. */
static int64_t read_states(struct query *query)
{
	const bool has_column = COLUMN(query, GET_STATE, state, 1);
	int64_t n_working = 0;

	FOREACH_LINK(link, query)
	{
		if (!has_column) {
			unsigned int active = 0;
			const enum nvml_code code = NVML(nvmlDeviceGetNvLinkState, query->handle,
							 NUMBER_OF(link, query), &active);

			if (code != NV_ERROR_INVALID_ARGUMENT)
				link->state = query_value(query, code, active, 1);
		}
		if (value_number_or(&link->state, 0) > LINK_ASLEEP)
			link->state = value_missing(VALUE_INVALID);
		else if (link->state.state == VALUE_UNSUPPORTED)
			link->state = value_number(LINK_OFF);
		n_working += link_works(link);
	}
	return n_working;
}

static void read_end(struct query *query, struct link *link)
{
	const unsigned int number = NUMBER_OF(link, query);
	struct nvml_pci_info pci = { 0 };
	unsigned int type = 0;
	enum nvml_code code =
		NVML(nvmlDeviceGetNvLinkRemoteDeviceType, query->handle, number, &type);

	if (code == NV_SUCCESS && type == NV_NVLINK_DEVICE_TYPE_GPU)
		code = NVML(nvmlDeviceGetNvLinkRemotePciInfo_v2, query->handle, number, &pci);
	if (code != NV_SUCCESS)
		link->end = query_failure(query, code);
	else if (type == NV_NVLINK_DEVICE_TYPE_SWITCH)
		link->end = value_number(END_SWITCH);
	else if (type == NV_NVLINK_DEVICE_TYPE_IBMNPU)
		link->end = value_number(END_CPU);
	else if (type == NV_NVLINK_DEVICE_TYPE_GPU && nvml_pci_address(&pci, &link->peer))
		link->end = value_number(END_GPU);
}

static void read_states_and_ends(struct query *query)
{
	const int64_t n_working = read_states(query);
	const struct value switched = read_field(query, NV_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT);
	/* Without a bridge, a card has links that all stay inactive. */
	const bool unbridged = !n_working && !value_is_set(&switched) && !nvml_has_fabric(query);

	FOREACH_LINK(link, query)
	{
		if (unbridged && value_ok(&link->state))
			link->state.number = LINK_OFF;
		else if (link_works(link) && value_number_or(&switched, 0) == n_working)
			link->end = value_number(END_SWITCH);
		else if (link_works(link))
			read_end(query, link);
	}
}

static void read_speeds(struct query *query)
{
	const bool has_column = COLUMN(query, GET_SPEED, speed, MEGABYTE);
	struct value common = { 0 };

	if (!has_column)
		common = read_field(query, NV_FI_DEV_NVLINK_SPEED_MBPS_COMMON);
	if (value_ok(&common))
		common = query_value(query, NV_SUCCESS, (uint64_t)common.number, MEGABYTE);
	FOREACH_LINK(link, query)
	{
		if (!has_column)
			link->speed = common;
		if (!link_works(link) || value_number_or(&link->speed, 1) == 0)
			link->speed = value_missing(VALUE_UNSUPPORTED);
	}
}

static void read_errors(struct query *query)
{
	static const unsigned int old_counters[LINK_ERROR_KINDS] = { NV_NVLINK_ERROR_DL_REPLAY,
								     NV_NVLINK_ERROR_DL_RECOVERY,
								     NV_NVLINK_ERROR_DL_CRC_FLIT };

	if (COLUMN(query, ERROR_DL_REPLAY, errors[0], 1)) {
		COLUMN(query, ERROR_DL_RECOVERY, errors[1], 1);
		COLUMN(query, ERROR_DL_CRC, errors[2], 1);
	} else if (COLUMN(query, COUNT_RCV_ERRORS, errors[0], 1)) {
		COLUMN(query, COUNT_LINK_RECOVERY_EVENTS, errors[1], 1);
		COLUMN(query, COUNT_SYMBOL_ERRORS, errors[2], 1);
		FOREACH_LINK(link, query)
		link->counts_symbols = true;
	} else {
		FOREACH_LINK(link, query)
		{
			for (size_t i = 0; i < LINK_ERROR_KINDS && link_works(link); i++) {
				unsigned long long count = 0;
				const enum nvml_code code =
					NVML(nvmlDeviceGetNvLinkErrorCounter, query->handle,
					     NUMBER_OF(link, query), old_counters[i], &count);

				link->errors[i] = query_value(query, code, count, 1);
			}
		}
	}
}

/* MIG turns NVLink off, which is no fault of the links. */
static bool is_in_mig_mode(const struct query *query)
{
	unsigned int now = 0, pending = 0;

	return NVML(nvmlDeviceGetMigMode, query->handle, &now, &pending) == NV_SUCCESS &&
	       now == NV_DEVICE_MIG_ENABLE;
}

void nvml_read_links(struct query *query)
{
	struct reading *reading = query->reading;

	if (!QUERY_WANTS_ANY(query, GPU_LINKS_UP, GPU_LINKS_DOWN, GPU_LINKS_TX, GPU_LINKS_RX,
			     GPU_LINKS_ERRORS, GPU_LINKS_SPEED, GPU_LINKS_LISTED))
		return;
	if (is_in_mig_mode(query)) {
		links_finish(reading, &query->kept->link_rates, "nvmlDeviceGetMigMode; MIG is on");
		return;
	}

	struct value count = read_field(query, NV_FI_DEV_NVLINK_LINK_COUNT);
	if (value_ok(&count) && (count.number == 0 || count.number > GPU_LINK_LIMIT))
		count = value_missing(count.number ? VALUE_INVALID : VALUE_UNSUPPORTED);
	if (!value_ok(&count)) {
		links_fail(reading, count, SOURCE);
		return;
	}
	while (reading->n_links < count.number)
		links_add(reading, PATH_NVLINK);

	read_states_and_ends(query);
	if (reading_wants(reading, GPU_LINKS_SPEED))
		read_speeds(query);
	if (reading_wants(reading, GPU_LINKS_ERRORS))
		read_errors(query);
	if (reading_wants(reading, GPU_LINKS_TX) &&
	    !COLUMN(query, THROUGHPUT_DATA_TX, sent, KIBIBYTE))
		COLUMN(query, COUNT_XMIT_BYTES, sent, 1);
	if (reading_wants(reading, GPU_LINKS_RX) &&
	    !COLUMN(query, THROUGHPUT_DATA_RX, received, KIBIBYTE))
		COLUMN(query, COUNT_RCV_BYTES, received, 1);
	links_finish(reading, &query->kept->link_rates, SOURCE);
}
