/* SPDX-License-Identifier: MIT */
/* nvidia-smi's command line, a word on each line, with its lists of fields, sections and letters.
 */
#include <string.h>

#include "smi/mode.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	AUTO(buffer_free) struct buffer header = { 0 };
	struct sampler_request request = { 0 };
	struct smi_options options;
	char *words[32];
	int n_words = 0;

	for (char *rest = text; rest && n_words < (int)ARRAY_SIZE(words);)
		words[n_words++] = strsep(&rest, "\n");
	if (smi_options_parse(&options, n_words, words) == SMI_OK)
		options.mode->prepare(&options, &request, &header);
	return 0;
}
