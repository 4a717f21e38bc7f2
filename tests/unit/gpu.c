/* SPDX-License-Identifier: MIT */
#include "model/gpu.h"

#include "unit.h"

static const char *respell(const char *text)
{
	static char spelled[PCI_ADDRESS_SIZE];
	struct pci_address address;

	return pci_address_parse(text, &address) ? pci_address_format(spelled, &address)
						 : "refused";
}

TEST(every_usual_spelling_names_the_same_address)
{
	const char *const spellings[] = { "0000:0c:00.0",    "00000000:0C:00.0",
					  "0c:00.0",	     "c:0",
					  "0000:0c:00",	     "pci-0000_0c_00_0",
					  "pci@0000:0c:00.0" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_string_equal(respell(spellings[i]), "0000:0c:00.0");
	assert_string_equal(respell("10000:e1:1f.7"), "10000:e1:1f.7");
}

TEST(what_is_no_address_is_refused)
{
	const char *const texts[] = { "",	  "3",	      "1.0",	     "03:",
				      "03:20.0",  "100:00.0", "03:00.8",     "0:0:0:0:0",
				      "03:00.0x", "pci",      "ff9a0000.gpu" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_string_equal(respell(texts[i]), "refused");
}

TEST(addresses_order_by_number_and_not_by_text)
{
	const struct pci_address wide = { .domain = 0x10000 },
				 narrow = { .domain = 0xffff, .bus = 9 };

	assert_true(pci_address_compare(&narrow, &wide) < 0);
	assert_true(pci_address_compare(&wide, &narrow) > 0);
	assert_int_equal(pci_address_compare(&wide, &wide), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_usual_spelling_names_the_same_address),
		cmocka_unit_test(what_is_no_address_is_refused),
		cmocka_unit_test(addresses_order_by_number_and_not_by_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
