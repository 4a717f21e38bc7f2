/* SPDX-License-Identifier: MIT */
#include "collect/clients/clients.h"

struct clients *clients_open(UNUSED const struct sampler_request *request)
{
	return NULL;
}

void clients_close(UNUSED struct clients *clients)
{
}

unsigned int clients_reading_extras(UNUSED const struct clients *clients)
{
	return 0;
}

bool clients_collect(UNUSED struct clients *clients, UNUSED const struct roster *roster,
		     UNUSED struct sample *sample, UNUSED bool known_only)
{
	return true;
}

const char *clients_source(UNUSED const struct clients *clients, UNUSED size_t index,
			   UNUSED enum gpu_field field)
{
	return NULL;
}

void clients_judge_activity(UNUSED struct clients *clients, UNUSED struct roster *roster,
			    UNUSED bool known_only)
{
}
