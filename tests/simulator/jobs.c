/* SPDX-License-Identifier: MIT */
/* The processes that use the cards, and what else proc and etc hold. */
#include <string.h>

#include "simulator.h"

#define FIRST_PID 2000
#define CLOCK_TICKS 100
#define XE_CYCLES 19.2e6
#define CONTAINER "5111a7ed5111a7ed5111a7ed5111a7ed5111a7ed5111a7ed5111a7ed5111a7ed"
#define IN_PROC(pid, name) PATHF("proc/%d/%s", pid, name)

struct program {
	char comm[16];
	char command[64];
	int uid;
	char cgroup[128];
	char engine[8];
};

static const struct program programs[VENDOR_COUNT][JOBS_A_CARD] = {
	[AMD] = { { "blender", "blender -b scene.blend -a", 1000,
		    "/user.slice/user-1000.slice/session-2.scope", "compute" },
		  { "sway", "sway", 1000, "/user.slice/user-1000.slice/session-2.scope", "gfx" } },
	[INTEL] = { { "llama-server", "llama-server -m model.gguf", 1002,
		      "/system.slice/docker-" CONTAINER ".scope", "ccs" },
		    { "ffmpeg", "ffmpeg -hwaccel vaapi -i in.mkv out.mp4", 1002,
		      "/system.slice/transcode.service", "vcs" } },
	[NVIDIA] = { { "python3", "python3 train.py --epochs 90", 1001,
		       "/system.slice/slurmstepd.scope/job_850/step_0/user/task_0", "" },
		     { "Xorg", "/usr/lib/xorg/Xorg :0", 0, "/system.slice/display-manager.service",
		       "" } },
};

static void write_stat(int pid, const char *comm, double cpu)
{
	tree_print(IN_PROC(pid, "stat"),
		   "%d (%s) S %d %d %d 0 -1 4194304 0 0 0 0 %010.0f 0 0 0 20 0 1 0 %d 0 0", pid,
		   comm, pid != 1, pid, pid, cpu * CLOCK_TICKS, pid);
}

static void create_process(int pid, const struct program *program)
{
	const size_t size = strlen(program->command) + 1;
	char words[sizeof(program->command)];

	for (size_t i = 0; i < size; i++)
		words[i] = program->command[i] == ' ' ? '\0' : program->command[i];
	tree_write(IN_PROC(pid, "cmdline"), words, size);
	tree_print(IN_PROC(pid, "comm"), "%s", program->comm);
	tree_print(IN_PROC(pid, "cgroup"), "0::%s", program->cgroup);
	tree_print(IN_PROC(pid, "status"), "Name:\t%s\nPid:\t%d\nPPid:\t%d\nUid:\t%d\t%d\t%d\t%d",
		   program->comm, pid, pid != 1, program->uid, program->uid, program->uid,
		   program->uid);
	tree_link(IN_PROC(pid, "fd/0"), "/dev/null");
	write_stat(pid, program->comm, 0);
}

void machine_create(void)
{
	tree_print("etc/hostname", "simulated");
	tree_print("proc/sys/kernel/hostname", "simulated");
	tree_print("proc/sys/kernel/osrelease", "6.16.0-simulated");
	tree_print("sys/devices/system/cpu/online", "0-7");
	tree_print("etc/passwd",
		   "root:x:0:0::/root:/bin/sh\ndesktop:x:1000:1000::/home/desktop:/bin/sh\n"
		   "research:x:1001:1001::/home/research:/bin/sh\n"
		   "service:x:1002:1002::/var/empty:/bin/false");
	create_process(1, &(struct program){ "init", "/sbin/init", 0, "/init.scope", "" });
}

void jobs_create(struct card *card)
{
	static int nvidia_minor;

	for (int i = 0; i < JOBS_A_CARD; i++) {
		const int pid = FIRST_PID + 10 * card->number + i;

		card->jobs[i] = (struct job){ .pid = pid, .share = i ? 0.1 : 0.85, .busy = 1 };
		create_process(pid, &programs[card->vendor][i]);
		tree_link(IN_PROC(pid, "fd/5"),
			  card->vendor == NVIDIA ? PATHF("/dev/nvidia%d", nvidia_minor)
						 : PATHF("/dev/dri/renderD%d", 128 + card->number));
	}
	nvidia_minor += card->vendor == NVIDIA;
}

static void write_fdinfo(const struct card *card, const struct job *job, const char *engine)
{
	const char *region = card->vendor == AMD ? "vram" : "vram0";
	const double kibibytes = 1024.0 * (int)(card->mebibytes * job->share);
	char load[160];

	if (card->vendor == AMD)
		snprintf(load, sizeof(load), "drm-engine-%s:\t%18.0f ns", engine, job->busy * 1e9);
	else
		snprintf(load, sizeof(load), "drm-cycles-%s:\t%18.0f\ndrm-total-cycles-%s:\t%18.0f",
			 engine, job->busy * XE_CYCLES, engine, card->uptime * XE_CYCLES);
	tree_print(IN_PROC(job->pid, "fdinfo/5"),
		   "pos:\t0\nflags:\t02100002\ndrm-driver:\t%s\ndrm-client-id:\t%d\ndrm-pdev:\t%s\n"
		   "drm-total-%s:\t%9.0f KiB\ndrm-shared-%s:\t0\ndrm-resident-%s:\t%9.0f KiB\n%s",
		   card_kinds[card->vendor].driver, job->pid, card->address, region, kibibytes,
		   region, region, kibibytes, load);
}

void jobs_write(const struct card *card)
{
	for (int i = 0; i < JOBS_A_CARD; i++) {
		const struct program *program = &programs[card->vendor][i];

		write_stat(card->jobs[i].pid, program->comm, card->jobs[i].cpu);
		if (card->vendor != NVIDIA)
			write_fdinfo(card, &card->jobs[i], program->engine);
	}
}
