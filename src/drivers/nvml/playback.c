/* SPDX-License-Identifier: MIT */
/* Makes a wrapper for each row of functions.def, which hands its arguments to nvml-call.c. */
#include "drivers/nvml/playback.h"

#include <dlfcn.h>

#include "drivers/nvml/library.h"
#include "drivers/nvml/playback-call.h"
#include "util/text.h"

#define LIBRARY_KEY "nvml/library"
#define NAMED_KEY "nvml/named"

/* The answer under LIBRARY_KEY: its code, and its parts, which are all text. */
enum { LIBRARY_ABSENT, LIBRARY_STUB, LIBRARY_USUAL, LIBRARY_WIDE };
enum { PART_ERROR, PART_PATH, PART_VERSION, PART_FUNCTIONS, PART_COUNT };

/* The functions whose answers are kept. Where one is NULL, the sysroot answers. */
static struct nvml_api library;
static bool damaged;

/* EACH(M, types...) is M(type, name) for each parameter, with commas between, and none for void. */
#define EACH(M, ...) EACH_COUNTED(M, COUNT(NO_##__VA_ARGS__), __VA_ARGS__)
#define NO_void , , , , , , , ,
#define COUNT(...) TENTH(__VA_ARGS__, 0, 8, 7, 6, 5, 4, 3, 2, 1, )
#define TENTH(a, b, c, d, e, f, g, h, i, n, ...) n
#define EACH_COUNTED(M, n, ...) EACH_PASTED(M, n, __VA_ARGS__)
#define EACH_PASTED(M, n, ...) EACH_##n(M, __VA_ARGS__)
#define EACH_0(M, type) M##_NONE
#define EACH_1(M, type) M(type, a1)
#define EACH_2(M, type, ...) M(type, a2), EACH_1(M, __VA_ARGS__)
#define EACH_3(M, type, ...) M(type, a3), EACH_2(M, __VA_ARGS__)
#define EACH_4(M, type, ...) M(type, a4), EACH_3(M, __VA_ARGS__)
#define EACH_5(M, type, ...) M(type, a5), EACH_4(M, __VA_ARGS__)
#define EACH_6(M, type, ...) M(type, a6), EACH_5(M, __VA_ARGS__)
#define EACH_7(M, type, ...) M(type, a7), EACH_6(M, __VA_ARGS__)
#define EACH_8(M, type, ...) M(type, a8), EACH_7(M, __VA_ARGS__)

#define DECLARE(type, name) type name
#define DECLARE_NONE void
#define NAME(type, name) name
#define NAME_NONE

#define IS_POINTER(x) (__builtin_classify_type(x) == __builtin_classify_type(""))
#define POINTER(x) __builtin_choose_expr(IS_POINTER(x), x, (char *)0)
#define NUMBER(x) __builtin_choose_expr(IS_POINTER(x), 0, x)
/* clang-format off */
#define TARGET(x) \
	(*_Generic(x, struct nvml_device *: "", struct nvml_device **: "", \
		   struct nvml_gpm_sample *: "", struct nvml_gpm_sample **: "", default: POINTER(x)))
#define IS_STRUCT(x) (__builtin_classify_type(x) == __builtin_classify_type(library))
#define ROLE(x) _Generic(x,					\
	struct nvml_device *: PARAMETER_DEVICE,			\
	struct nvml_device **: PARAMETER_NEW_DEVICE,		\
	struct nvml_gpm_sample *: PARAMETER_IGNORED,		\
	struct nvml_gpm_sample **: PARAMETER_NEW_SAMPLE,		\
	struct nvml_gpm_request *: PARAMETER_METRICS,		\
	const char *: PARAMETER_NAME,				\
	char *: PARAMETER_TEXT,					\
	default: IS_POINTER(x) ? PARAMETER_OUTPUT : PARAMETER_NUMBER)
/* A struct may select what is asked, as a fan's number does. One with padding needs a row here. */
#define INPUT_SIZE(x) _Generic(x,				\
	struct nvml_memory_v2 *: sizeof(unsigned int),		\
	struct nvml_sram_errors *: sizeof(unsigned int),	\
	struct nvml_field_value *: 2 * sizeof(unsigned int),	\
	default: IS_STRUCT(TARGET(x)) ? sizeof(__typeof__(TARGET(x))) : 0)
/* clang-format on */
#define DESCRIBE(type, x)                                                              \
	{                                                                              \
		ROLE(x), (void *)POINTER(x), NUMBER(x), sizeof(__typeof__(TARGET(x))), \
			INPUT_SIZE(x)                                                  \
	}
#define DESCRIBE_NONE                  \
	{                              \
		.role = PARAMETER_NONE \
	}

#define FUNCTION(symbol, ...)                                                                 \
	static enum nvml_code wrap_##symbol(EACH(DECLARE, __VA_ARGS__))                       \
	{                                                                                     \
		struct nvml_call call = { .name = #symbol,                                    \
					  .library = library.symbol ? &library : NULL,        \
					  .arguments = { EACH(DESCRIBE, __VA_ARGS__) } };     \
                                                                                              \
		nvml_call_begin(&call);                                                       \
		return nvml_call_end(&call, library.symbol                                    \
						    ? library.symbol(EACH(NAME, __VA_ARGS__)) \
						    : nvml_call_play(&call, damaged));        \
	}
#include "drivers/nvml/functions.def"
#undef FUNCTION

bool nvml_answers_exist(void)
{
	return answer_exists(LIBRARY_KEY);
}

bool nvml_answers_were_named(void)
{
	return answer_exists(NAMED_KEY);
}

static bool find_library(struct answer *answer)
{
	damaged = answer_find(LIBRARY_KEY, answer) < 0 || answer->n_parts != PART_COUNT ||
		  answer->code < LIBRARY_ABSENT || answer->code > LIBRARY_WIDE;
	return !damaged;
}

bool nvml_answers_find(struct nvml_install *install)
{
	AUTO(answer_free) struct answer answer = { 0 };

	if (find_library(&answer)) {
		text_copy(install->error, sizeof(install->error),
			  buffer_text(&answer.parts[PART_ERROR]));
		text_copy(install->path, sizeof(install->path),
			  buffer_text(&answer.parts[PART_PATH]));
		text_copy(install->version, sizeof(install->version),
			  buffer_text(&answer.parts[PART_VERSION]));
		install->is_stub = answer.code == LIBRARY_STUB;
	} else {
		text_copy(install->path, sizeof(install->path), "the snapshot's damaged NVML");
	}
	/* The program itself is the library here. */
	if (damaged || answer.code != LIBRARY_ABSENT)
		install->handle = dlopen(NULL, RTLD_LAZY);
	return install->handle;
}

void nvml_answers_bind(void)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const bool known = find_library(&answer);

#define FUNCTION(symbol, ...)                                                                  \
	if (!known || text_has_word(buffer_text(&answer.parts[PART_FUNCTIONS]), " ", #symbol)) \
		nvml_api.symbol = wrap_##symbol;
#include "drivers/nvml/functions.def"
#undef FUNCTION
	nvml_api.process_size_v3 =
		answer.code == LIBRARY_WIDE ? NV_WIDE_PROCESS_SIZE : sizeof(struct nvml_process);
}

/* Any other directory than the system's may have a user's name in it. */
static void add_path(struct answer *answer, const char *text)
{
	if (!text_after(text, "/usr/") && !text_after(text, "/lib") &&
	    !text_after(text, "/nix/store/"))
		text = path_basename(text);
	answer_add(answer, text, strlen(text));
}

void nvml_answers_keep(const struct nvml_install *install)
{
	AUTO(answer_free) struct answer answer = { .code = LIBRARY_USUAL };
	AUTO(buffer_free) struct buffer functions = { 0 };

	if (!answer_is_wanted())
		return;
	if (nvml_named_library())
		answer_keep(NAMED_KEY, &(struct answer){ 0 });

#define FUNCTION(symbol, ...)                                                               \
	if (nvml_api.symbol) {                                                              \
		buffer_add_text(&functions, #symbol " ");                                   \
		library.symbol = nvml_api.symbol == wrap_##symbol ? NULL : nvml_api.symbol; \
		nvml_api.symbol = wrap_##symbol;                                            \
	}
#include "drivers/nvml/functions.def"
#undef FUNCTION

	if (!install->handle)
		answer.code = LIBRARY_ABSENT;
	else if (install->is_stub)
		answer.code = LIBRARY_STUB;
	else if (nvml_api.process_size_v3 == NV_WIDE_PROCESS_SIZE)
		answer.code = LIBRARY_WIDE;
	add_path(&answer, install->error);
	add_path(&answer, install->path);
	answer_add(&answer, install->version, strlen(install->version));
	answer_add(&answer, buffer_text(&functions), functions.length);
	answer_keep(LIBRARY_KEY, &answer);
}
