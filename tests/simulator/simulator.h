/* SPDX-License-Identifier: MIT */
/* A machine that exists only as files, whose values move. Times are in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "linux/sysroot.h"
#include "util/macros.h"

enum vendor { AMD, INTEL, NVIDIA, VENDOR_COUNT };

#define CARD_LIMIT 240
#define JOBS_A_CARD 2

struct job {
	int pid;
	double share; /* of its card's load and memory */
	double busy; /* in all */
	double cpu;
};

struct card {
	enum vendor vendor;
	int number;
	char address[16];
	char dir[64];
	bool is_sick;
	struct job jobs[JOBS_A_CARD];

	/* These hold from one step to the next. */
	double load; /* from 0 to 1 */
	double watts;
	double celsius;
	double megahertz;
	double mebibytes;
	bool power_capped;
	bool too_hot;

	/* These are their integrals. */
	double joules;
	double idle;
	double capped;
	double hot;
	double uptime;

	unsigned int seed;
	double target;
	double phase_left;
	double spike_left;
};

struct card_kind {
	char word[8];
	char driver[8];
	char pci_vendor[8];
	char pci_device[8];
	double idle_watts, limit_watts, lowest_mhz, highest_mhz, mebibytes;
};

extern const struct card_kind card_kinds[VENDOR_COUNT];

/* model.c */
void model_start(struct card *card, double steady_watts);
/* Moves the gauges on by SPAN. */
void model_step(struct card *card, double span);
/* Moves the counters on by SPAN. */
void model_count(struct card *card, double span);

/* cards.c */
void card_create(const struct card *card);
void card_write_gauges(const struct card *card);
void card_write_counters(const struct card *card);
void nvml_write(const struct card *cards, int n_cards);

/* jobs.c */
void machine_create(void);
void jobs_create(struct card *card);
void jobs_write(const struct card *card);

/* log.c */
void log_create(const struct card *cards, int n_cards);

/* tree.c: paths are relative to the machine's root. Any failure ends the program. */
void tree_open(const char *root);
void tree_link(const char *path, const char *target);
/* Makes the file the first time. After that it is rewritten in place, and must keep its length. */
void tree_write(const char *path, const void *bytes, size_t length);
/* The same for a line of text. */
PRINTF_LIKE(2, 3) void tree_print(const char *path, const char *format, ...);
/* The same for a number, padded to a fixed width. */
void tree_number(const char *path, double number);
void tree_remove(const char *root);
