/* SPDX-License-Identifier: MIT */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "simulator.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

/* A rate over gpuq's 100 ms window is off by as much of it as a counter's tick takes. */
#define COUNTER_TICK (2 * MILLISECOND)
#define JOB_TICK (10 * MILLISECOND)
#define GAUGE_TICK (50 * MILLISECOND)

static const char usage[] =
	"Usage: simulate [OPTION]... DIR\n"
	"       simulate [OPTION]... -- COMMAND...\n"
	"Plays a machine with GPUs, for gpuq --sysroot.\n"
	"\n"
	"The first form builds it in DIR and runs until killed; DIR/environment appears when it is\n"
	"ready, for a shell to source. The second runs COMMAND against it, cleans up, and ends as\n"
	"COMMAND did.\n"
	"\n"
	"  --gpus N        how many cards: AMD, Intel and NVIDIA in turn (default 3)\n"
	"  --vendor NAME   only amd, intel or nvidia cards\n"
	"  --steady WATTS  every card draws exactly this, at half load; only counters move\n"
	"  --sick          the first three cards have faults, which differ by vendor\n";

struct simulation {
	struct card cards[CARD_LIMIT];
	int n_cards;
	int vendor; /* -1 for all */
	double steady_watts;
	bool is_sick;
	char root[PATH_MAX];
	char **command;
};

static struct simulation simulation = { .n_cards = VENDOR_COUNT, .vendor = -1 };

static double parse_positive(const char *option, const char *text, int limit)
{
	const char *rest;
	int64_t thousandths;

	if (parse_decimal(text, 1000, &thousandths, &rest) < 0 || *rest || thousandths < 1000 ||
	    thousandths > limit * 1000)
		errx(125, "%s takes a number from 1 to %d, not '%s'", option, limit, text);
	return thousandths / 1000.0;
}

static int parse_vendor(const char *text)
{
	for (int vendor = 0; vendor < VENDOR_COUNT; vendor++)
		if (text_equal(text, card_kinds[vendor].word))
			return vendor;
	errx(125, "--vendor takes amd, intel or nvidia, not '%s'", text);
}

/* Returns DIR, or NULL for the form with a command. */
static const char *parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "gpus", required_argument, NULL, 'g' },
		{ "vendor", required_argument, NULL, 'v' },
		{ "steady", required_argument, NULL, 's' },
		{ "sick", no_argument, NULL, 'k' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
		if (option == 'g') {
			simulation.n_cards = parse_positive("--gpus", optarg, CARD_LIMIT);
		} else if (option == 'v') {
			simulation.vendor = parse_vendor(optarg);
		} else if (option == 's') {
			simulation.steady_watts = parse_positive("--steady", optarg, 2000);
		} else if (option == 'k') {
			simulation.is_sick = true;
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 125);
		}
	}
	if (optind < argc && text_equal(argv[optind - 1], "--"))
		simulation.command = argv + optind;
	else if (optind + 1 != argc)
		errx(125, "give a directory, or -- and a command; see --help");
	return simulation.command ? NULL : argv[optind];
}

static void remove_root(void)
{
	tree_remove(simulation.root);
}

static void make_root(const char *dir)
{
	char temporary[PATH_SIZE];

	if (!dir) {
		path_format(temporary, "%s/gpuq-simulated-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		dir = mkdtemp(temporary);
		if (!dir)
			err(125, "%s", temporary);
	}
	tree_open(dir);
	if (!realpath(dir, simulation.root))
		err(125, "%s", dir);
	if (simulation.command)
		atexit(remove_root);
}

static void build(void)
{
	machine_create();
	for (int i = 0; i < simulation.n_cards; i++) {
		struct card *card = &simulation.cards[i];

		card->number = i;
		card->is_sick = simulation.is_sick && i < VENDOR_COUNT;
		card->vendor = simulation.vendor < 0 ? i % VENDOR_COUNT : simulation.vendor;
		snprintf(card->address, sizeof(card->address), "0000:%02x:00.0", (uint8_t)(3 + i));
		snprintf(card->dir, sizeof(card->dir), "sys/devices/pci0000:00/0000:%02x:00.0",
			 3 + i);
		model_start(card, simulation.steady_watts);
		card_create(card);
		jobs_create(card);
		card_write_gauges(card);
		card_write_counters(card);
		jobs_write(card);
	}
	nvml_write(simulation.cards, simulation.n_cards);
	log_create(simulation.cards, simulation.n_cards);
}

static void export(struct buffer *script, const char *name, const char *value)
{
	setenv(name, value, true);
	buffer_printf(script, "export %s='", name);
	for (; *value; value++)
		buffer_add_text(script, *value == '\'' ? "'\\''" : (char[]){ *value, '\0' });
	buffer_add_text(script, "'\n");
}

static void publish_environment(void)
{
	AUTO(buffer_free) struct buffer script = { 0 };
	AUTO(freep) char *self = realpath("/proc/self/exe", NULL);
	const char *root = simulation.root;

	if (!self)
		err(125, "/proc/self/exe");
	*strrchr(self, '/') = '\0';
	export(&script, "GPUQ_SYSROOT", root);
	export(&script, "GPUQ_NVML", PATHF("%s/../standins/libnvidia-ml.so", self));
	export(&script, "NVML_STANDIN", PATHF("%s/nvml", root));
	tree_write("environment.new", script.data, script.length);
	if (rename(PATHF("%s/environment.new", root), PATHF("%s/environment", root)) < 0)
		err(125, "%s/environment", root);
}

static pid_t start_command(const sigset_t *mask)
{
	const pid_t child = fork();

	if (child < 0)
		err(125, "fork");
	if (child > 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(simulation.command[0], simulation.command);

	const int status = errno == ENOENT ? 127 : 126;

	warn("%s", simulation.command[0]);
	_exit(status);
}

/* Counts the time since BEFORE at the gauges that were shown, and only then moves those. */
static void tick(int64_t before, int64_t now)
{
	const bool jobs_due = now / JOB_TICK != before / JOB_TICK;
	const int64_t steps = simulation.steady_watts ? 0 : now / GAUGE_TICK - before / GAUGE_TICK;

	for (int i = 0; i < simulation.n_cards; i++) {
		struct card *card = &simulation.cards[i];

		model_count(card, (double)(now - before) / SECOND);
		card_write_counters(card);
		if (jobs_due)
			jobs_write(card);
		if (steps) {
			model_step(card, (double)(steps * GAUGE_TICK) / SECOND);
			card_write_gauges(card);
		}
	}
	if (jobs_due)
		nvml_write(simulation.cards, simulation.n_cards);
}

/* Returns CHILD's wait status, or without a child that of an end by the signal that came. */
static int run(pid_t child, const sigset_t *signals)
{
	/* Many cards take longer to write, and must leave the processor to gpuq. */
	const struct timespec pause = { .tv_nsec = 1000 * COUNTER_TICK *
						   (1 + simulation.n_cards / 9) };
	int status;

	for (int64_t before = clock_monotonic();;) {
		siginfo_t sender;
		const int signal = sigtimedwait(signals, &sender, &pause);
		const int64_t now = clock_monotonic();

		if (signal == SIGCHLD && waitpid(child, &status, WNOHANG) == child)
			return status;
		if (signal > 0 && signal != SIGCHLD && !child)
			return W_EXITCODE(0, signal);
		/* What the terminal sent has reached the child too. */
		if (signal > 0 && signal != SIGCHLD && sender.si_code != SI_KERNEL)
			kill(child, signal);
		tick(before, now);
		before = now;
	}
}

int main(int argc, char **argv)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const char *dir = parse_options(argc, argv);
	sigset_t signals, mask;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, &mask);
	signal(SIGCHLD, SIG_DFL);

	make_root(dir);
	build();
	publish_environment();

	const int status = run(simulation.command ? start_command(&mask) : 0, &signals);

	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
