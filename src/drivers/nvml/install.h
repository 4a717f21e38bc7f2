/* SPDX-License-Identifier: MIT */
/* What is installed of NVIDIA's driver. Nothing here starts NVML or wakes a GPU. */
#pragma once

#include <stdbool.h>

#include "linux/sysroot.h"

#define NVML_SONAME "libnvidia-ml.so.1"
#define NVML_VERSION_SIZE 32

struct nvml_install {
	void *handle; /* from dlopen; NULL if there is no library, and ERROR says why */
	char error[PATH_SIZE];
	char path[PATH_SIZE]; /* the file itself, with links resolved */
	char version[NVML_VERSION_SIZE]; /* from the file's name; empty if that has none */
	bool is_stub; /* the CUDA toolkit's, which is only for linking */
};

/* The value of GPUQ_NVML, or NULL. A snapshot that was taken with it set gives NVML_SONAME. */
const char *nvml_named_library(void);
/* False under a sysroot, unless GPUQ_NVML is set or the sysroot has NVML's answers. */
bool nvml_may_load(void);
/* Opens the library that gpuq uses, and so runs a vendor's code: call it in a helper. */
bool nvml_install_find(struct nvml_install *install);
/* Finds the library, and fills nvml_api from it. */
bool nvml_install_load(struct nvml_install *install);
/* The version of the kernel module that is loaded; false if none is. Reads only files. */
bool nvml_module_version(char version[NVML_VERSION_SIZE]);
