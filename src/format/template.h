/* SPDX-License-Identifier: MIT */
/* The text of -f '{util}% {temp:-?}C'. docs/formats.md describes the language. */
#pragma once

#include "format/format.h"

struct template_fault {
	size_t offset; /* in bytes */
	struct buffer reason;
};

/* Returns NULL and fills FAULT if TEXT is no template over SCHEMA. Prints nothing. */
struct template *template_parse(const struct schema *schema, const char *text,
				struct template_fault *fault);
/* Appends the text for one row, and a line end. */
void template_print(const struct template *template, const struct printer *printer,
		    const struct value *row, struct buffer *out);
void template_free(struct template *template);
