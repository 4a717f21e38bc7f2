/* SPDX-License-Identifier: MIT */
/* usage: make-recording SECONDS. Prints a recording of 8 busy GPUs, with a sample a second. */
#include "history/recording/writer.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/parse.h"

#define GPUS 8
#define START (1740787200 * SECOND)

/* What a discrete card gives. Each reading is anywhere in its range, which no cache likes. */
static const struct {
	enum gpu_field id;
	int64_t step;
	int lowest;
	int highest;
} sensors[] = {
	{ GPU_UTIL, PERCENT, 0, 100 },		 { GPU_UTIL_MEM, PERCENT, 0, 100 },
	{ GPU_UTIL_VIDEO, PERCENT, 0, 0 },	 { GPU_MEM_USED, MEBIBYTE, 1, 81559 },
	{ GPU_MEM_FREE, MEBIBYTE, 1, 81559 },	 { GPU_MEM_TOTAL, MEBIBYTE, 81559, 81559 },
	{ GPU_MEM_PERCENT, 1, 0, 100000 },	 { GPU_POWER, WATT / 1000, 70000, 700000 },
	{ GPU_POWER_LIMIT, WATT, 700, 700 },	 { GPU_TEMP, DEGREE, 30, 85 },
	{ GPU_TEMP_MEM, DEGREE, 30, 90 },	 { GPU_FAN, PERCENT, 30, 100 },
	{ GPU_FREQ, MEGAHERTZ, 345, 1980 },	 { GPU_FREQ_MAX, MEGAHERTZ, 1980, 1980 },
	{ GPU_FREQ_MEM, MEGAHERTZ, 2619, 2619 }, { GPU_PCIE_GEN, 1, 5, 5 },
	{ GPU_PCIE_WIDTH, 1, 16, 16 },
};

static void add_gpu(struct table *gpus, int index, int64_t *energy)
{
	struct value *row = table_add_row(gpus);
	char text[48];

	row[GPU_INDEX] = value_number(index);
	snprintf(text, sizeof(text), "0000:%02x:00.0", index + 1);
	row[GPU_PCI] = table_text(gpus, text);
	snprintf(text, sizeof(text), "GPU-00000000-0000-0000-0000-%012d", index);
	row[GPU_UUID] = table_text(gpus, text);
	row[GPU_NAME] = value_text("Example 80GB");
	row[GPU_STATE] = value_text("active");
	row[GPU_THROTTLE] = value_text(random() % 10 ? "none" : "power");
	for (size_t i = 0; i < ARRAY_SIZE(sensors); i++) {
		const long range = sensors[i].highest - sensors[i].lowest + 1;

		row[sensors[i].id] =
			value_number(sensors[i].step * (sensors[i].lowest + random() % range));
	}
	*energy += row[GPU_POWER].number;
	row[GPU_ENERGY] = value_number(*energy);
}

int main(int argc, char **argv)
{
	struct segment segment = { .interval = SECOND };
	int64_t seconds, energy[GPUS] = { 0 };
	struct sample sample;

	if (argc != 2 || parse_int(argv[1], &seconds) < 0)
		die(STATUS_USAGE, "usage: make-recording SECONDS");
	encoder_default_fields(&segment.fields);
	sample_init(&sample);

	struct writer *writer = writer_open("-", &segment, 0);
	if (!writer)
		return STATUS_IO;
	for (int64_t elapsed = 0; elapsed < seconds * SECOND; elapsed += SECOND) {
		sample_reset(&sample, &(struct stamp){ .time = START + elapsed,
						       .elapsed = elapsed,
						       .host = "example" });
		for (int index = 0; index < GPUS; index++)
			add_gpu(&sample.gpus, index, &energy[index]);
		if (!writer_add(writer, &sample))
			break;
	}
	sample_free(&sample);
	return writer_close(writer);
}
