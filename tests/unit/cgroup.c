/* SPDX-License-Identifier: MIT */
#include "linux/proc/cgroup.h"

#include "unit.h"
#include "util/alloc.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdeffedcba9876543210"
#define OTHER_ID "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define POD "1b6e4f02-3c1d-4e5f-8a9b-0c1d2e3f4a5b"
#define POD_IN_SLICE "1b6e4f02_3c1d_4e5f_8a9b_0c1d2e3f4a5b"

static void check(const char *text, const char *container, const char *pod, const char *job)
{
	AUTO(freep) char *copy = xstrdup(text);
	struct cgroup cgroup;

	cgroup_parse(copy, &cgroup);
	assert_string_equal(cgroup.container, container);
	assert_string_equal(cgroup.pod, pod);
	assert_string_equal(cgroup.job, job);
}

static void check_unit(const char *text, const char *unit)
{
	AUTO(freep) char *copy = xstrdup(text);
	struct cgroup cgroup;

	cgroup_parse(copy, &cgroup);
	assert_string_equal(cgroup.unit, unit);
}

TEST(test_cgroup_gives_one_id_for_every_runtime)
{
	static const char *const texts[] = {
		"0::/system.slice/docker-" ID ".scope\n",
		"0::/user.slice/user-1000.slice/user@1000.service/user.slice/docker-" ID ".scope",
		"3:cpu,cpuacct:/docker/" ID "\n0::/\n",
		"0::/machine.slice/libpod-" ID ".scope/container",
		"0::/system.slice/web.service/libpod-payload-" ID,
		"0::/libpod_parent/libpod-" ID,
		"0::/system.slice/nerdctl-" ID ".scope",
		"0::/default/" ID,
		"0::/../docker-" ID ".scope",
		"0::/docker/" OTHER_ID "/docker/" ID,
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		check(texts[i], ID, "", "");
}

TEST(test_cgroup_tells_a_pod_from_its_container)
{
	check("0::/kubepods.slice/kubepods-pod" POD_IN_SLICE ".slice/crio-" ID ".scope", ID, POD,
	      "");
	check("5:memory:/kubepods/pod" POD "/" ID "\n0::/", ID, POD, "");
	check("0::/kubepods/burstable/pod" POD "/crio-" ID, ID, POD, "");
	check("0::/kubelet.slice/kubelet-kubepods-besteffort-pod" POD_IN_SLICE
	      ".slice/cri-containerd-" ID ".scope",
	      ID, POD, "");
	check("0::/system.slice/containerd.service/kubepods-pod" POD_IN_SLICE
	      ".slice:cri-containerd:" ID,
	      ID, POD, "");
	check("0::/kubepods/pod0123456789abcdef0123456789abcdef", "",
	      "0123456789abcdef0123456789abcdef", "");
}

TEST(test_cgroup_finds_a_pod_from_inside_another)
{
	check("0::/../../pod" POD "/" ID, ID, POD, "");
}

TEST(test_cgroup_takes_no_daemon_or_monitor_for_a_container)
{
	check("0::/system.slice/docker.service", "", "", "");
	check("0::/machine.slice/libpod-conmon-" ID ".scope", "", "", "");
	check("0::/machine.slice/crio-conmon-" ID ".scope", "", "", "");
	check("0::/docker/a" ID, "", "", "");
	check("0::/machine.slice/machine-qemu\\x2d1\\x2dvm.scope", "", "", "");
	check("0::/lxc.monitor.box", "", "", "");
	check("", "", "", "");
	check("/docker/" ID, "", "", "");
}

TEST(test_cgroup_names_system_containers)
{
	check("0::/lxc.payload.box/system.slice/a.service", "box", "", "");
	check("2:cpu:/lxc/box", "box", "", "");
	check("0::/machine.slice/machine-my\\x2dbox.scope/payload", "my-box", "", "");
}

TEST(test_cgroup_finds_slurm_jobs_in_every_layout)
{
	check("0::/system.slice/slurmstepd.scope/job_850/step_0/user/task_0", "", "", "850");
	check("4:devices:/slurm/uid_1000/job_850/step_0", "", "", "850");
	check("9:freezer:/slurm_node7/uid_1000/job_850/step_batch\n0::/", "", "", "850");
	check("0::/system.slice/n7_slurmstepd.scope/s5K1KKYAYG5D00/step_0", "", "",
	      "s5K1KKYAYG5D00");
	check("0::/system.slice/slurmstepd.scope/job_850/step_0/job_1/docker-" ID ".scope", ID, "",
	      "850");
	check("0::/system.slice/slurmstepd.scope/system", "", "", "");
	check("0::/user.slice/job_850", "", "", "");
}

TEST(test_cgroup_gives_the_innermost_unit)
{
	check_unit("0::/user.slice/user@1000.service/app.slice/app-my\\x2dapp.scope",
		   "app-my-app.scope");
	check_unit("0::/system.slice/web.service/worker", "web.service");
	check_unit(
		"5:memory:/user.slice/user@1000.service\n1:name=systemd:/user@1000.service/a.service",
		"a.service");
	check_unit("0::/user.slice", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cgroup_gives_one_id_for_every_runtime),
		cmocka_unit_test(test_cgroup_tells_a_pod_from_its_container),
		cmocka_unit_test(test_cgroup_finds_a_pod_from_inside_another),
		cmocka_unit_test(test_cgroup_takes_no_daemon_or_monitor_for_a_container),
		cmocka_unit_test(test_cgroup_names_system_containers),
		cmocka_unit_test(test_cgroup_finds_slurm_jobs_in_every_layout),
		cmocka_unit_test(test_cgroup_gives_the_innermost_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
