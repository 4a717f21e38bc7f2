/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/install.h"

#include <dlfcn.h>
#include <errno.h>

#include "drivers/nvml/abi.h"
#include "drivers/nvml/library.h"
#include "drivers/nvml/playback.h"
#include "linux/sysroot.h"
#include "util/platform.h"
#include "util/shortage.h"
#include "util/text.h"

/* The loader's own search, then where WSL2, NixOS and GKE keep the driver outside it. */
static const char *const directories[] = {
	"",
	"/usr/lib/wsl/lib/",
	"/run/opengl-driver/lib/",
	"/usr/local/nvidia/lib64/",
};

static const char *environment_library(void)
{
	const char *path = secure_getenv("GPUQ_NVML");

	return path && *path ? path : NULL;
}

static bool is_played_back(void)
{
	return !environment_library() && nvml_answers_exist();
}

const char *nvml_named_library(void)
{
	return environment_library() ?: nvml_answers_were_named() ? NVML_SONAME : NULL;
}

bool nvml_may_load(void)
{
	return sysroot_is_live() || environment_library() || nvml_answers_exist();
}

/* Copies the first word of TEXT that is all digits and dots, such as 550.127.05. */
static bool find_version(const char *text, char version[NVML_VERSION_SIZE])
{
	while (*text) {
		const size_t length = strcspn(text, " \t\n");

		if (length < NVML_VERSION_SIZE && strspn(text, "0123456789.") == length &&
		    memchr(text, '.', length)) {
			memcpy(version, text, length);
			version[length] = '\0';
			return true;
		}
		text += length + strspn(text + length, " \t\n");
	}
	return false;
}

bool nvml_module_version(char version[NVML_VERSION_SIZE])
{
	char text[1024];

	if (sysroot_read("/sys/module/nvidia/version", text, sizeof(text)) < 0 &&
	    sysroot_read("/proc/driver/nvidia/version", text, sizeof(text)) < 0)
		return false;
	/* The second line has the compiler's version. */
	text[strcspn(text, "\n")] = '\0';
	return find_version(text, version);
}

/* A stub may have been copied anywhere, but its text for every error says what it is. */
static bool is_stub(void *handle)
{
	const char *(*describe)(enum nvml_code) = dlsym(handle, "nvmlErrorString");
	const char *text = describe ? describe(NV_ERROR_DRIVER_NOT_LOADED) : NULL;

	return text && strcasestr(text, "stub");
}

static void describe_library(struct nvml_install *install, const char *name)
{
	AUTO(freep) char *real_path = NULL;
	const char *suffix;

	name = platform_library_path(install->handle) ?: name;
	real_path = realpath(name, NULL);
	text_copy(install->path, sizeof(install->path), real_path ? real_path : name);

	suffix = text_after(path_basename(install->path), "libnvidia-ml.so.");
	if (suffix)
		find_version(suffix, install->version);
	install->is_stub = strstr(install->path, "/stubs/") || is_stub(install->handle);
}

static bool try_library(struct nvml_install *install, const char *name)
{
	install->handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
	if (install->handle)
		describe_library(install, name);
	else if (!install->error[0])
		text_copy(install->error, sizeof(install->error), dlerror());
	if (!install->handle && strstr(install->error, strerror(EMFILE)))
		shortage_note_open(EMFILE);
	return install->handle;
}

bool nvml_install_find(struct nvml_install *install)
{
	const char *named = environment_library();

	*install = (struct nvml_install){ 0 };
	if (is_played_back())
		return nvml_answers_find(install);
	if (!nvml_may_load()) {
		text_copy(install->error, sizeof(install->error),
			  "under a sysroot, only the library that GPUQ_NVML names is loaded");
		return false;
	}
	if (named)
		return try_library(install, named);
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		if (try_library(install, PATHF("%s" NVML_SONAME, directories[i])))
			return true;
	}
	return false;
}

static void bind_functions(void *handle)
{
#define FUNCTION(symbol, ...) nvml_api.symbol = dlsym(handle, #symbol);
#include "drivers/nvml/functions.def"
#undef FUNCTION

	/* Only the libraries with the wide entries have the first of these without the second. */
	const bool wide = dlsym(handle, "nvmlDeviceGetConfComputeMemSizeInfo") &&
			  !dlsym(handle, "nvmlDeviceGetRunningProcessDetailList");

	nvml_api.process_size_v3 = wide ? NV_WIDE_PROCESS_SIZE : sizeof(struct nvml_process);
}

bool nvml_install_load(struct nvml_install *install)
{
	const bool found = nvml_install_find(install);

	if (found && is_played_back())
		nvml_answers_bind();
	else if (found)
		bind_functions(install->handle);
	/* A library that was not looked for must not be played back as absent. */
	if (nvml_may_load())
		nvml_answers_keep(install);
	return found;
}
