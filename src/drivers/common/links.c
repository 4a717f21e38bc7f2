/* SPDX-License-Identifier: MIT */
#include "drivers/common/links.h"

void add_counted(struct value *sum, struct value addend)
{
	if (sum->state == VALUE_UNSUPPORTED || addend.state == VALUE_PENDING)
		*sum = addend;
	else if (addend.state != VALUE_UNSUPPORTED)
		value_add(sum, &addend);
}

struct value link_errors(const struct link *link)
{
	struct value sum = { 0 };

	for (size_t i = 0; i < LINK_ERROR_KINDS; i++)
		add_counted(&sum, link->errors[i]);
	return sum;
}

struct link *links_add(struct reading *reading, enum path kind)
{
	if (reading->n_links == GPU_LINK_LIMIT)
		return NULL;
	reading->links[reading->n_links] = (struct link){ .kind = kind };
	return &reading->links[reading->n_links++];
}

static struct value count_if(const struct link *link, bool holds)
{
	return value_ok(&link->state) ? value_number(holds) : link->state;
}

void links_finish(struct reading *reading, struct link_rates *rates, const char *source)
{
	struct value up = { 0 }, down = { 0 }, tx = { 0 }, rx = { 0 }, errors = { 0 },
		     speed = { 0 };

	for (size_t i = 0; i < reading->n_links; i++) {
		struct link *link = &reading->links[i];

		link->tx = rate_update(&rates->tx[i], link->sent, 0, 1);
		link->rx = rate_update(&rates->rx[i], link->received, 0, 1);
		if (link_ends_at(link, END_CPU))
			continue;
		add_counted(&up, count_if(link, link_works(link)));
		add_counted(&down, count_if(link, link->state.number == LINK_DOWN));
		add_counted(&tx, link->tx);
		add_counted(&rx, link->rx);
		add_counted(&errors, link_errors(link));
		add_counted(&speed, link->speed);
	}
	reading_put(reading, GPU_LINKS_UP, up, source);
	reading_put(reading, GPU_LINKS_DOWN, down, source);
	reading_put(reading, GPU_LINKS_TX, tx, source);
	reading_put(reading, GPU_LINKS_RX, rx, source);
	reading_put(reading, GPU_LINKS_ERRORS, errors, source);
	reading_put(reading, GPU_LINKS_SPEED, speed, source);
	reading_set(reading, GPU_LINKS_LISTED, reading->n_links, source);
}

void links_fail(struct reading *reading, struct value reason, const char *source)
{
	for (enum gpu_field field = GPU_LINKS_UP; field <= GPU_LINKS_LISTED; field++)
		reading_put(reading, field, reason, source);
}
