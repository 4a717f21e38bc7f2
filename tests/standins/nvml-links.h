/* SPDX-License-Identifier: MIT */
/*
 * The part of libnvidia-ml.c that plays links and topology. LINKS is a number or a range, as 0-17,
 * and of two lines for one link the later wins.
 *
 *	nvlink LINKS STATE END MB/S	# STATE is 0 (down), 1 or 2 (asleep); END is switch, cpu or
 *					# a GPU's address
 *	nvlink_data LINKS TX RX		# KiB so far
 *	nvlink_errors LINKS REPLAY RECOVERY CRC
 *	nvlink_generation 5		# only NVLink 5's fields have these counts, and data in
 *bytes fabric STATE STATUS [CLIQUE HEALTH SUMMARY CLUSTER]	# CLUSTER is the UUID's last byte
 *	peer ADDRESS LEVEL P2P_STATUS	# NVML's numbers; an ADDRESS of * is any GPU
 *	cpu_mask WORD..., node_mask WORD..., own_node N
 */
#pragma once

/* The last line with KEY that covers the link, or NULL. */
static const struct line *find_link(const struct script *script, const char *key, unsigned int link)
{
	const struct line *found = NULL;

	for (size_t at = 0; script_next(script, key, true, &at); at++) {
		char *rest;
		const unsigned long first = strtoul(script->lines[at].value, &rest, 10);

		if (link >= first && link <= (*rest == '-' ? strtoul(rest + 1, NULL, 10) : first))
			found = &script->lines[at];
	}
	return found;
}

static enum nvml_code link_number(const struct script *script, const char *key, unsigned int link,
				  size_t place, unsigned long long *number)
{
	const struct line *line = find_link(script, key, link);

	if (!line)
		return NV_ERROR_NOT_SUPPORTED;
	if (*line_word(line, place) == '!')
		return (enum nvml_code)strtol(line_word(line, place) + 1, NULL, 10);
	*number = (unsigned long long)line_number_or(line, place, 0);
	return NV_SUCCESS;
}

static bool has_end(const struct line *line, const char *end)
{
	return strncmp(line_word(line, 2), end, strlen(end)) == 0;
}

/* Returns INVALID_ARGUMENT for a field that is not about links, or that the driver lacks. */
static enum nvml_code answer_link_field(const struct script *script, struct nvml_field_value *entry)
{
	static const struct {
		char key[16];
		unsigned int id, place, since, generation;
	} fields[] = {
		{ "nvlink", NV_FI_DEV_NVLINK_GET_STATE, 1, 520, 0 },
		{ "nvlink", NV_FI_DEV_NVLINK_GET_SPEED, 3, 520, 0 },
		{ "nvlink", NV_FI_DEV_NVLINK_SPEED_MBPS_COMMON, 3, 470, 0 },
		{ "nvlink_data", NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, 1, 470, 4 },
		{ "nvlink_data", NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, 2, 470, 4 },
		{ "nvlink_data", NV_FI_DEV_NVLINK_COUNT_XMIT_BYTES, 1, 560, 5 },
		{ "nvlink_data", NV_FI_DEV_NVLINK_COUNT_RCV_BYTES, 2, 560, 5 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_ERROR_DL_REPLAY, 1, 520, 4 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY, 2, 520, 4 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_ERROR_DL_CRC, 3, 520, 4 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_COUNT_RCV_ERRORS, 1, 560, 5 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS, 2, 560, 5 },
		{ "nvlink_errors", NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS, 3, 560, 5 },
	};

	if (entry->id == NV_FI_DEV_NVLINK_LINK_COUNT ||
	    entry->id == NV_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT) {
		const struct line *line;

		entry->type = NV_VALUE_TYPE_UNSIGNED_INT;
		entry->as_llong = -1;
		entry->as_uint = 0;
		for (unsigned int link = 0; (line = find_link(script, "nvlink", link)); link++)
			entry->as_uint += entry->id == NV_FI_DEV_NVLINK_LINK_COUNT ||
					  (has_end(line, "switch") && line_number_or(line, 1, 0));
		return NV_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].id != entry->id || script_driver(script) < DRIVER(fields[i].since, 0))
			continue;
		if (fields[i].generation &&
		    fields[i].generation != script_number_or(script, "nvlink_generation", 0, 4))
			return NV_ERROR_NOT_SUPPORTED;
		entry->type = NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
		return link_number(script, fields[i].key, entry->scope, fields[i].place,
				   &entry->as_ullong);
	}
	return NV_ERROR_INVALID_ARGUMENT;
}

PLAY_GET(NvLinkState, unsigned int link, unsigned int *active)
{
	unsigned long long state = 0;

	ENTER(device);
	TRY(link_number(&script, "nvlink", link, 1, &state));
	*active = state == NV_NVLINK_STATE_ACTIVE;
	return NV_SUCCESS;
}

PLAY_GET(NvLinkErrorCounter, unsigned int link, unsigned int counter, unsigned long long *count)
{
	ENTER(device);
	return link_number(&script, "nvlink_errors", link, 1 + counter, count);
}

PLAY_GET(NvLinkRemoteDeviceType, unsigned int link, unsigned int *type)
{
	ENTER(device);

	const struct line *line = find_link(&script, "nvlink", link);
	if (!line)
		return NV_ERROR_INVALID_ARGUMENT;
	*type = has_end(line, "switch") ? NV_NVLINK_DEVICE_TYPE_SWITCH
		: has_end(line, "cpu")	? NV_NVLINK_DEVICE_TYPE_IBMNPU
					: NV_NVLINK_DEVICE_TYPE_GPU;
	return NV_SUCCESS;
}

PLAY_GET(NvLinkRemotePciInfo_v2, unsigned int link, struct nvml_pci_info *pci)
{
	ENTER(device);

	const struct line *line = find_link(&script, "nvlink", link);
	if (!line)
		return NV_ERROR_INVALID_ARGUMENT;
	describe_address(line_word(line, 2), pci);
	return NV_SUCCESS;
}

PLAY_GET(GpuFabricInfo, struct nvml_old_fabric *fabric)
{
	ENTER(device);
	ANSWER(fabric->state, "fabric", 0);
	ANSWER(fabric->status, "fabric", 1);
	fabric->clique = (unsigned int)script_number_or(&script, "fabric", 2, 0);
	return NV_SUCCESS;
}

PLAY_GET(GpuFabricInfoV, struct nvml_fabric *fabric)
{
	ENTER(device);
	if (fabric->version == NV_VERSION(*fabric, 3) && script_driver(&script) >= DRIVER(580, 0))
		fabric->summary = (unsigned char)script_number_or(&script, "fabric", 4, 0);
	else if (fabric->version != NV_FABRIC_V2)
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	ANSWER(fabric->state, "fabric", 0);
	ANSWER(fabric->status, "fabric", 1);
	fabric->clique = (unsigned int)script_number_or(&script, "fabric", 2, 0);
	fabric->health = (unsigned int)script_number_or(&script, "fabric", 3, 0);
	fabric->cluster[15] = (unsigned char)script_number_or(&script, "fabric", 5, 0);
	return NV_SUCCESS;
}

/* A call about a pair also hangs or fails if the second GPU does. */
static enum nvml_code answer_pair(const char *player, struct nvml_device *device,
				  struct nvml_device *other, size_t place, unsigned int *result)
{
	AUTO(script_free) struct script script = { 0 };
	enum nvml_code code = NV_ERROR_NOT_SUPPORTED;

	TRY(enter(&script, player, other));
	TRY(enter(&script, player, device));

	const char *address = script_gpu(&script, scope_of(other).gpu);
	for (size_t at = 0; address && script_next(&script, "peer", true, &at); at++) {
		const struct line *line = &script.lines[at];

		if (*line->value == '*' || strncmp(line->value, address, strlen(address)) == 0) {
			*result = (unsigned int)line_number_or(line, place, 0);
			code = NV_SUCCESS;
		}
	}
	return code;
}

PLAY_GET(TopologyCommonAncestor, struct nvml_device *other, unsigned int *level)
{
	return answer_pair(__func__, device, other, 1, level);
}

PLAY_GET(P2PStatus, struct nvml_device *other, UNUSED unsigned int what, unsigned int *status)
{
	return answer_pair(__func__, device, other, 2, status);
}

static enum nvml_code answer_mask(const struct script *script, const char *key,
				  unsigned int n_words, unsigned long *mask)
{
	for (unsigned int i = 0; i < n_words; i++)
		mask[i] = (unsigned long)script_number_or(script, key, i, 0);
	return script_find(script, key) ? NV_SUCCESS : NV_ERROR_NOT_SUPPORTED;
}

PLAY_GET(CpuAffinity, unsigned int n_words, unsigned long *mask)
{
	ENTER(device);
	return answer_mask(&script, "cpu_mask", n_words, mask);
}

PLAY_GET(MemoryAffinity, unsigned int n_words, unsigned long *mask, UNUSED unsigned int scope)
{
	ENTER(device);
	return answer_mask(&script, "node_mask", n_words, mask);
}

PLAY_NUMBER(NumaNodeId, unsigned int, "own_node", 0)
