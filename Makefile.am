AM_CPPFLAGS = -include config.h $(STANDIN_INCLUDE) -I$(top_srcdir)/src -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(UDEV_CFLAGS) $(DRM_CFLAGS:-I%=-isystem %) $(JANSSON_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fPIE $(WARNING_CFLAGS) $(CODE_CFLAGS)
AM_LDFLAGS = $(LINK_FLAGS)

# The program and the unit tests link the same library.
noinst_LIBRARIES = libgpuq.a
libgpuq_a_SOURCES =
GPUQ_LIBS = libgpuq.a $(JANSSON_LIBS) $(CSV_LIBS)
LDADD = $(GPUQ_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS = gpuq
gpuq_SOURCES = src/main.c src/commands/separate.c
gpuq_LDADD = $(GPUQ_LIBS)

# Each module adds to these. A unit test's source is its name plus .c.
pkglibexec_PROGRAMS =
UNIT_TESTS =
CLI_TESTS =
HEAVY_TESTS =
TEST_TOOLS =
BENCHES =
BENCH_TOOLS =
EXTRA_PROGRAMS =
EXTRA_DIST = .clang-format .clang-tidy .editorconfig .shellcheckrc LICENSE \
	$(CLI_TESTS) $(HEAVY_TESTS)
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules debian/source/format
CLEANFILES = $(EXTRA_PROGRAMS)

nobase_dist_doc_DATA = README.md \
	docs/activity.md \
	docs/benchmark.md \
	docs/chart.svg \
	docs/charts.md \
	docs/clients.md \
	docs/drivers.md \
	docs/events.md \
	docs/fleet.md \
	docs/formats.md \
	docs/health.md \
	docs/history.md \
	docs/laptop.md \
	docs/links.md \
	docs/logs.md \
	docs/macos.md \
	docs/nvidia-smi.md \
	docs/portable.md \
	docs/recipes.md \
	docs/recording-format.md \
	docs/selection.md \
	docs/terminal.md \
	docs/top.md \
	docs/top.svg \
	docs/troubleshooting.md

# The pages for contributors are not installed.
EXTRA_DIST += docs/dev/architecture.md docs/dev/kernel-tests.md docs/dev/speed.md docs/dev/testing.md

# A stand-in library is one of the TEST_TOOLS, named *.so, with these flags and no LDADD.
# It is built without sanitizers, since it is also preloaded into other programs.
STANDIN_C_FLAGS = -std=gnu11 -pthread -fPIC $(WARNING_CFLAGS)
STANDIN_LINK_FLAGS = -shared

# The kernel's is the longest of the heavy tests, so it starts first.
include tests/kernel/Makemodule.am
include bench/Makemodule.am
include completions/Makemodule.am
include examples/Makemodule.am
include man/Makemodule.am
include portable/Makemodule.am
include scripts/Makemodule.am
include src/chart/Makemodule.am
include src/cli/Makemodule.am
include src/commands/Makemodule.am
include src/darwin/Makemodule.am
include src/doctor/Makemodule.am
include src/drivers/Makemodule.am
include src/events/Makemodule.am
include src/format/Makemodule.am
include src/history/Makemodule.am
include src/linux/Makemodule.am
include src/live/Makemodule.am
include src/model/Makemodule.am
include src/overview/Makemodule.am
include src/select/Makemodule.am
include src/serve/Makemodule.am
include src/sink/Makemodule.am
include src/smi/Makemodule.am
include src/snapshot/Makemodule.am
include src/stats/Makemodule.am
include src/top/Makemodule.am
include src/util/Makemodule.am
include tests/Makemodule.am
include tests/cli/Makemodule.am
include tests/darwin/Makemodule.am
include tests/fuzz/Makemodule.am
include tests/heavy/Makemodule.am
include tests/simulator/Makemodule.am
include tests/standins/Makemodule.am
include tests/unit/Makemodule.am
