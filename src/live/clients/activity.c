/* SPDX-License-Identifier: MIT */
#include "live/clients/activity.h"

#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/text.h"

/* NAMES are as the kernel keeps them, cut at 15 bytes. */
static bool is_named(const struct scanned_process *holder, const char *const *names, size_t n_names)
{
	for (size_t i = 0; i < n_names; i++)
		if (text_equal(holder->stat.name, names[i]))
			return true;
	return false;
}

bool role_is_broker(const struct scanned_process *holder)
{
	static const char *const names[] = { "systemd-logind", "elogind", "elogind-daemon",
					     "seatd" };

	/* Nobody hands on /dev/kfd. That is a container's job, which KFD already counts. */
	if (holder->nodes & NODE_KFD)
		return false;
	return holder->pid == 1 || is_named(holder, names, ARRAY_SIZE(names));
}

bool role_is_display_server(const struct scanned_process *holder)
{
	static const char *const names[] = {
		"X",	       "Xorg",	    "Xorg.bin",	    "Xwayland",	     "Xvnc",
		"gnome-shell", "mutter",    "kwin_wayland", "kwin_x11",	     "plasmashell",
		"cinnamon",    "muffin",    "xfwm4",	    "marco",	     "gala",
		"budgie-wm",   "picom",	    "sway",	    "weston",	     "Hyprland",
		"niri",	       "river",	    "labwc",	    "wayfire",	     "cage",
		"cosmic-comp", "gamescope", "gamescope-wl", "enlightenment", "phoc",
		"dwl",
	};

	return is_named(holder, names, ARRAY_SIZE(names));
}

/* A monitor watches the GPU or keeps it initialised, and gives it no work. */
static bool role_is_monitor(const struct scanned_process *holder)
{
	static const char *const names[] = { "gpuq", "nvidia-smi", "nvidia-persiste",
					     "nvidia-powerd" };

	return is_named(holder, names, ARRAY_SIZE(names));
}

/* Of one CPU. A program that only waits for work takes less. */
#define BUSY_CPU (1 * PERCENT)

static enum gpu_activity judge(struct value rate, int64_t least)
{
	if (value_ok(&rate))
		return rate.number >= least ? ACTIVITY_BUSY : ACTIVITY_IDLE;
	return rate.state == VALUE_UNSUPPORTED ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;
}

static enum gpu_activity judge_process(const struct accounting *accounting,
				       const struct client *client)
{
	const struct scanned_process *holder = client->holder;

	/* A compositor holds every GPU, and is always at work on the one with the screens. */
	if (role_is_display_server(holder) || role_is_monitor(holder) ||
	    (role_is_broker(holder) && client->nodes == NODE_CARD))
		return ACTIVITY_IDLE;
	if (client->nodes & NODE_NVIDIA && holder->nodes & NODE_NVIDIA_COMPUTE)
		return ACTIVITY_BUSY;
	return judge(client_cpu(accounting, client), BUSY_CPU);
}

static enum gpu_activity judge_client(const struct accounting *accounting,
				      const struct client *client)
{
	/* KFD holds the GPU awake for such a client, so there is no sleep to protect. */
	if (client->in_kfd)
		return ACTIVITY_BUSY;
	if (!client->nodes)
		return ACTIVITY_IDLE;

	const enum gpu_activity by_counters = judge(load_busiest(&client->load, ENGINES_ALL), 1);
	if (by_counters != ACTIVITY_IDLE || (client->load.n_engines && !client->has_queues))
		return by_counters;
	return judge_process(accounting, client);
}

enum gpu_activity activity_of(const struct accounting *accounting, size_t gpu)
{
	enum gpu_activity activity =
		accounting->state == VALUE_OK ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;

	for (size_t i = 0; i < accounting->n_clients && activity != ACTIVITY_BUSY; i++) {
		const enum gpu_activity own =
			accounting->clients[i].gpu == gpu
				? judge_client(accounting, &accounting->clients[i])
				: ACTIVITY_IDLE;

		if (own != ACTIVITY_IDLE)
			activity = own;
	}
	return activity;
}

/* More than the driver of an idle card keeps for itself. */
#define UNSEEN_MEMORY (128 * MEBIBYTE)
/* A job fills memory first, and works only then. */
#define LOADING_TIME (30 * SECOND)

/* The device memory in use that no visible client accounts for, or -1 if that is unknown. */
static int64_t unexplained_memory(const struct accounting *accounting, size_t gpu)
{
	const struct gpu_entry *entry = &accounting->gpu_list->entries[gpu];
	const char *file = entry->clients->driver->memory_used_file;
	int64_t bytes;

	if (!file || sysroot_read_int(PATHF("%s/%s", entry->gpu.path, file), &bytes) < 0)
		return -1;
	for (size_t i = 0; i < accounting->n_clients && bytes > 0; i++) {
		const struct value *used = &accounting->clients[i].memory[MEMORY_USED];

		if (accounting->clients[i].gpu == gpu && value_ok(used))
			bytes -= used->number;
	}
	return MAX(bytes, 0);
}

bool activity_may_be_hidden(const struct accounting *accounting, size_t gpu, bool in_stream)
{
	const struct gpu_entry *entry = &accounting->gpu_list->entries[gpu];
	const struct scan_result *result = &accounting->result;

	if (!scan_result_is_partial(result))
		return false;

	const int64_t memory = unexplained_memory(accounting, gpu);
	struct gpu_clients *clients = entry->clients;

	if (!in_stream)
		return result->hides_other_user || memory > UNSEEN_MEMORY ||
		       (memory < 0 && (result->visibility.hidden || result->visibility.namespaced));

	const bool grew = memory - clients->unexplained_memory > UNSEEN_MEMORY;

	if (grew && entry->idle_guess.was_idle)
		clients->read_until = clock_monotonic() + LOADING_TIME;
	if (grew || memory < clients->unexplained_memory)
		clients->unexplained_memory = memory;
	return !entry->idle_guess.was_idle || clock_monotonic() < clients->read_until;
}
