/* SPDX-License-Identifier: MIT */
#include "linux/proc/scanner-survey.h"

#include <string.h>

#define ALIGNMENT 8

struct unpacker {
	const struct buffer *in;
	size_t at;
	bool failed;
};

static void pack(struct buffer *out, const void *items, size_t count, size_t size)
{
	if (count)
		buffer_add(out, items, count * size);
	buffer_repeat(out, '\0', -out->length % ALIGNMENT);
}

static const void *unpack(struct unpacker *unpacker, size_t count, size_t size)
{
	const size_t start = unpacker->at;

	if (start > unpacker->in->length || count > (unpacker->in->length - start) / size) {
		unpacker->failed = true;
		return NULL;
	}
	unpacker->at = roundup(start + count * size, ALIGNMENT);
	return buffer_text(unpacker->in) + start;
}

static bool unpack_head(struct unpacker *unpacker, void *head, size_t size)
{
	const void *packed = unpack(unpacker, 1, size);

	if (packed)
		memcpy(head, packed, size);
	return packed;
}

void question_pack(const struct question *question, struct buffer *out)
{
	pack(out, question, 1, offsetof(struct question, targets));
	pack(out, question->targets, question->n_targets, sizeof(struct target));
	pack(out, question->listed, question->n_listed, sizeof(pid_t));
	pack(out, question->roots, question->n_roots, sizeof(pid_t));
}

bool question_unpack(struct question *question, const struct buffer *in)
{
	struct unpacker unpacker = { .in = in };

	if (!unpack_head(&unpacker, question, offsetof(struct question, targets)))
		return false;
	question->targets = unpack(&unpacker, question->n_targets, sizeof(struct target));
	question->listed = unpack(&unpacker, question->n_listed, sizeof(pid_t));
	question->roots = unpack(&unpacker, question->n_roots, sizeof(pid_t));
	return !unpacker.failed;
}

void survey_pack(const struct survey *survey, struct buffer *out)
{
	pack(out, survey, 1, offsetof(struct survey, holders));
	pack(out, survey->holders, survey->n_holders, sizeof(struct holder));
	pack(out, survey->handles, survey->n_handles, sizeof(struct handle));
	pack(out, survey->rocm, survey->n_rocm, sizeof(struct rocm_use));
	pack(out, survey->kfd_nodes, survey->n_kfd_nodes, sizeof(struct kfd_node));
	pack(out, survey->text, survey->text_length, 1);
}

bool survey_unpack(struct survey *survey, const struct buffer *in)
{
	struct unpacker unpacker = { .in = in };

	if (!unpack_head(&unpacker, survey, offsetof(struct survey, holders)))
		return false;
	survey->holders = unpack(&unpacker, survey->n_holders, sizeof(struct holder));
	survey->handles = unpack(&unpacker, survey->n_handles, sizeof(struct handle));
	survey->rocm = unpack(&unpacker, survey->n_rocm, sizeof(struct rocm_use));
	survey->kfd_nodes = unpack(&unpacker, survey->n_kfd_nodes, sizeof(struct kfd_node));
	survey->text = unpack(&unpacker, survey->text_length, 1);
	return !unpacker.failed;
}

static int compare_pid(const void *key, const void *holder)
{
	return COMPARE(*(const pid_t *)key, ((const struct holder *)holder)->pid);
}

const struct holder *survey_find(const struct survey *survey, pid_t pid)
{
	if (!survey->n_holders)
		return NULL;
	return bsearch(&pid, survey->holders, survey->n_holders, sizeof(struct holder),
		       compare_pid);
}

bool question_has_interest(const struct question *question)
{
	for (size_t i = 0; i < question->n_targets; i++)
		if (question->targets[i].interest)
			return true;
	return false;
}

int question_find_target(const struct question *question, struct node node)
{
	for (size_t i = 0; node.kind & NODES_DRM && i < question->n_targets; i++) {
		const struct target *target = &question->targets[i];
		const int number = node.kind == NODE_CARD     ? target->card
				   : node.kind == NODE_RENDER ? target->render
							      : target->accel;

		if (number == node.number)
			return i;
	}
	return -1;
}
