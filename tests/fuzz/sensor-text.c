/* SPDX-License-Identifier: MIT */
/* A sensor file on its way to a printed number or text, and the other small parsers. */
#include <sys/mman.h>

#include "drivers/common/hwmon.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_printable(const char *text)
{
	AUTO(buffer_free) struct buffer once = { 0 };
	AUTO(buffer_free) struct buffer twice = { 0 };

	text_sanitize(&once, text, strlen(text));
	text_sanitize(&twice, once.data, once.length);
	if (!text_equal(once.data, twice.data) || strpbrk(once.data, "\n\r\t\033"))
		abort();
}

static void parse_as_anything(const char *text)
{
	struct pci_address address;
	int64_t number;

	parse_hex(text, &(uint64_t){ 0 });
	parse_decimal(text, WATT, &number, NULL);
	parse_duration(text, SECOND, &number);
	parse_numbered_name(text, "card");
	pci_address_parse(text, &address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(closep) int fd = memfd_create("sensor", 0);
	AUTO(device_close_files) struct device device = { .gpu = GPU_UNKNOWN };
	const char *path = PATHF("/proc/self/fd/%d", fd), *text;

	if (write_all(fd, data, size) < 0)
		abort();

	const struct value value = device_read_number(&device, path, PERCENT);
	for (enum unit unit = 0; value_ok(&value) && unit < UNIT_COUNT; unit++) {
		char shown[NUMBER_SIZE];

		if (unit_format(shown, unit_info(unit, false), value.number) !=
		    strspn(shown, "-.0123456789"))
			abort();
	}
	if (device_read_text(&device, path, &text) == 0) {
		check_printable(text);
		parse_as_anything(text);
	}
	return 0;
}
