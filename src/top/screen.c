/* SPDX-License-Identifier: MIT */
#include "top/screen.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <term.h>
#include <termios.h>

/* term.h makes a macro of the name of every capability. */
#undef columns

#include "top/state.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define NOTICE_TIME (8 * SECOND)
#define KEPT_MESSAGES_SIZE 65536
#define ESCAPE_DELAY_MS 50

static struct {
	pid_t owner; /* helpers inherit the handlers, and must leave the terminal alone */
	FILE *keyboard;
	SCREEN *curses;
	struct termios modes;
	char restore_sequence[256]; /* what endwin() sends, kept for a signal handler */

	struct canvas canvas;
	struct canvas shown;
	attr_t attributes[INK_COUNT];

	struct buffer messages;
	struct buffer notice;
	int64_t notice_until;
} screen;

static void keep_message(const char *line, UNUSED bool fatal)
{
	buffer_truncate(&screen.notice, 0);
	buffer_add_text(&screen.notice, line);
	screen.notice_until = clock_monotonic() + NOTICE_TIME;
	if (screen.messages.length < KEPT_MESSAGES_SIZE || fatal)
		buffer_printf(&screen.messages, "gpuq: %s\n", line);
}

const char *screen_notice(void)
{
	return clock_monotonic() < screen.notice_until ? screen.notice.data : NULL;
}

static _Noreturn void refuse_terminal(void)
{
	die(STATUS_USAGE, "cannot draw on a terminal of type '%s'; check TERM",
	    getenv("TERM") ?: "");
}

void screen_prepare(void)
{
	int error;

	if (!isatty(STDOUT_FILENO))
		die(STATUS_USAGE,
		    "top needs a terminal; for a pipe or a file, use 'gpuq watch' or 'gpuq report --chart'");
	if (setupterm(NULL, STDOUT_FILENO, &error) == ERR)
		refuse_terminal();
	del_curterm(cur_term);
	screen.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!screen.keyboard)
		die(STATUS_IO, "cannot open /dev/tty to read keys: %s", strerror(errno));
	screen.owner = getpid();
	atexit(screen_close);
	message_divert(keep_message);
}

static void restore_and_die(int number)
{
	if (getpid() == screen.owner) {
		UNUSED ssize_t written = write(STDOUT_FILENO, screen.restore_sequence,
					       strlen(screen.restore_sequence));

		tcsetattr(STDOUT_FILENO, TCSANOW, &screen.modes);
	}
	raise(number);
}

/* Signals that stop gpuq in good order, or that ncurses handles, keep their handlers. */
static void catch_fatal_signals(void)
{
	static const int fatal[] = { SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
				     SIGUSR1, SIGSEGV,	 SIGUSR2, SIGPIPE, SIGALRM, SIGXCPU,
				     SIGXFSZ, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSYS };
	const struct sigaction action = { .sa_handler = restore_and_die,
					  .sa_flags = (int)SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction before;

		if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

static const char *capability(const char *name)
{
	return tigetstr(name) ?: "";
}

/* The locale may name UTF-8 and yet not be installed. Linux's own console has no Braille. */
static bool can_draw_braille(void)
{
	const char *type = getenv("TERM");

	if (!text_locale_is_utf8() || (type && text_equal(type, "linux")))
		return false;
	if (!setlocale(LC_CTYPE, ""))
		setlocale(LC_CTYPE, "C.UTF-8");
	return text_equal(nl_langinfo(CODESET), "UTF-8");
}

static void init_attributes(void)
{
	static const short colours[INK_COUNT] = {
		[INK_RED] = COLOR_RED,	 [INK_GREEN] = COLOR_GREEN,	[INK_YELLOW] = COLOR_YELLOW,
		[INK_BLUE] = COLOR_BLUE, [INK_MAGENTA] = COLOR_MAGENTA, [INK_CYAN] = COLOR_CYAN,
	};
	const char *no_colour = getenv("NO_COLOR");

	screen.attributes[INK_FAINT] = A_DIM;
	screen.attributes[INK_BOLD] = A_BOLD;
	screen.attributes[INK_INVERSE] = A_REVERSE;
	screen.attributes[INK_HEADING] = A_BOLD | A_UNDERLINE;
	if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR)
		return;

	const short background = use_default_colors() == ERR ? COLOR_BLACK : -1;

	for (int ink = INK_RED; ink < INK_COUNT; ink++)
		if (init_pair((short)ink, colours[ink], background) != ERR)
			screen.attributes[ink] = (attr_t)COLOR_PAIR(ink);
}

/* In a helper, the handlers of ncurses would only interrupt the reading of GPUs. */
static void drop_handlers(void)
{
	signal(SIGWINCH, SIG_DFL);
	signal(SIGTSTP, SIG_DFL);
}

void screen_open(void)
{
	screen.canvas.ascii = screen.shown.ascii = !can_draw_braille();
	tcgetattr(STDOUT_FILENO, &screen.modes);
	screen.curses = newterm(NULL, stdout, screen.keyboard);
	if (!screen.curses || !*capability("cup"))
		refuse_terminal();
	snprintf(screen.restore_sequence, sizeof(screen.restore_sequence), "%s%s%s%s",
		 capability("sgr0"), capability("cnorm"), capability("rmkx"), capability("rmcup"));
	catch_fatal_signals();
	pthread_atfork(NULL, NULL, drop_handlers);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	leaveok(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	init_attributes();
}

void screen_close(void)
{
	if (getpid() != screen.owner)
		return;
	screen.owner = 0;
	if (screen.curses)
		endwin();
	message_divert(NULL);
	write_all(STDERR_FILENO, buffer_text(&screen.messages), screen.messages.length);
}

struct canvas *screen_canvas(void)
{
	canvas_reset(&screen.canvas, COLS, LINES);
	return &screen.canvas;
}

static void copy_line(int y)
{
	const struct glyph *cells = canvas_row(&screen.canvas, y);
	AUTO(freep) cchar_t *line = xcalloc((size_t)screen.canvas.width + 1, sizeof(*line));
	int length = 0;

	for (int x = 0; x < screen.canvas.width; x++) {
		const wchar_t text[] = { (wchar_t)cells[x].code, 0 };
		const attr_t attributes = screen.attributes[cells[x].ink];

		if (cells[x].code)
			setcchar(&line[length++], text, attributes,
				 (short)PAIR_NUMBER((int)attributes), NULL);
	}
	mvadd_wchnstr(y, 0, line, length);
}

void screen_show(void)
{
	const struct canvas drawn = screen.canvas;
	const bool resized =
		drawn.width != screen.shown.width || drawn.height != screen.shown.height;

	for (int y = 0; y < drawn.height; y++)
		if (resized || memcmp(canvas_row(&drawn, y), canvas_row(&screen.shown, y),
				      (size_t)drawn.width * sizeof(struct glyph)) != 0)
			copy_line(y);
	refresh();
	screen.canvas = screen.shown;
	screen.shown = drawn;
}

int screen_fd(void)
{
	return fileno(screen.keyboard);
}

static bool has_hung_up(void)
{
	struct pollfd keyboard = { .fd = screen_fd() };

	return poll(&keyboard, 1, 0) > 0;
}

int screen_key(void)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, '\n' },
		{ KEY_BACKSPACE, PRESS_ESCAPE },
		{ KEY_F(1), '?' },
	};
	const int key = getch();

	if (key == ERR)
		return has_hung_up() ? 'q' : PRESS_NONE;
	if (key == KEY_RESIZE || key == CTRL('L')) {
		/* A window that shrank and grew back has lost lines, though its size is the same.
		 */
		screen.shown.height = 0;
		clearok(curscr, true);
		return PRESS_OTHER;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] == key)
			return keys[i][1];
	return key < KEY_MIN ? key : PRESS_OTHER;
}
