/* SPDX-License-Identifier: MIT */
#include "live/clients/activity-roles.h"

#include "util/text.h"

/* NAMES are as the kernel keeps them, cut at 15 bytes. */
static bool is_named(const struct scanned_process *holder, const char (*names)[16], size_t n_names)
{
	for (size_t i = 0; i < n_names; i++)
		if (text_equal(holder->stat.name, names[i]))
			return true;
	return false;
}

bool role_is_broker(const struct scanned_process *holder)
{
	static const char names[][16] = { "systemd-logind", "elogind", "elogind-daemon", "seatd" };

	/* Nobody hands on /dev/kfd. That is a container's job, which KFD already counts. */
	if (holder->nodes & NODE_KFD)
		return false;
	return holder->pid == 1 || is_named(holder, names, ARRAY_SIZE(names));
}

bool role_is_display_server(const struct scanned_process *holder)
{
	static const char names[][16] = {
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

bool role_is_caretaker(const struct scanned_process *holder)
{
	static const char names[][16] = { "gpuq", "nvidia-smi", "nvidia-persiste",
					  "nvidia-powerd" };

	return is_named(holder, names, ARRAY_SIZE(names));
}
