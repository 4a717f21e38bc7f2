/* SPDX-License-Identifier: MIT */
/* What makes a GPU unhealthy. The field health, doctor and the overview all go by these rules. */
#pragma once

#include "model/table.h"
#include "util/buffer.h"

/* In the order of the field's words. */
enum health_level { HEALTH_OK, HEALTH_WARNING, HEALTH_FAULT };

#define RULE_INPUT_LIMIT 5

struct health_rule {
	const char *cause; /* a word of health.detail */
	const char *check; /* the name of doctor's row */
	enum health_level level;
	/* The fields that the rule reads. Without the first, it cannot be checked. */
	enum gpu_field inputs[RULE_INPUT_LIMIT];

	/* For health_word(). Doctor explains a rule that has no finding by a check of its own. */
	const char *brief;
	const char *finding;
	const char *remedy;

	/* When the rule holds. With none of these, whenever its first input is not 0. */
	const char *word;
	int64_t number;
	bool (*holds)(const struct value *row);
};

/* A GPU that would hang or fail a plain query does the same to health, which reads these too. */
#define HEALTH_SENSOR_COUNT 4
extern const enum gpu_field health_sensors[HEALTH_SENSOR_COUNT];

/* Faults come first, and the last row has no cause. */
extern const struct health_rule health_rules[];

#define FOREACH_HEALTH_RULE(rule) \
	for (const struct health_rule *(rule) = health_rules; (rule)->cause; (rule)++)

/* Whether RULE holds for a GPU's ROW, and no earlier rule of its cause and check does. */
bool health_rule_applies(const struct health_rule *rule, const struct value *row);
/* Adds one of RULE's texts to OUT. $1 stands for its first input, and $s for that one's plural. */
void health_word(struct buffer *out, const char *text, const struct health_rule *rule,
		 const struct value *row);

/* VALUE_OK, or why the GPU's counts of memory errors, which it does keep, could not be read. */
enum value_state health_memory_failure(const struct value *row);
/* Whether the GPU is kept for a virtual machine, so that this one cannot judge it. */
bool health_is_passed_through(const struct value *row);
/* Whether the GPU works hard enough for its PCIe link to be at its best. */
bool health_is_under_load(const struct value *row);
