#include "command/terminal.h"

#include "core/clock.h"
#include "core/portable.h"
#include "formats/terminal_text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    MESSAGE_BYTES = 2 * PATH_MAX,
    USUAL_COLUMNS = 80,
    MOST_BAR_COLUMNS = 30
};

/* The count has a lock of its own, so that a terminal which is held up holds up no work. */
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER, counting = PTHREAD_MUTEX_INITIALIZER;
static bool is_enabled, is_shown;
static struct progress {
    const char *unit;
    int done, total;
    nanoseconds started, advanced;
} progress;

void terminal_say(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    char escaped[ESCAPE_BYTES * MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    escape_for_terminal(text, escaped);
    pthread_mutex_lock(&writing);
    (void)fprintf(stderr, "%scornerd: %s\n", is_shown ? ERASE_LINE : "", escaped);
    is_shown = false;
    pthread_mutex_unlock(&writing);
}

bool terminal_is_interactive(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && !strcmp(kind, "dumb"));
}

void progress_enable(void)
{
    pthread_mutex_lock(&writing);
    is_enabled = true;
    pthread_mutex_unlock(&writing);
}

void progress_advance(const char *unit, int total, int steps)
{
    const nanoseconds now = clock_now();
    pthread_mutex_lock(&counting);
    if (!progress.unit || strcmp(progress.unit, unit) != 0)
        progress = (struct progress){unit, .started = progress.unit ? progress.advanced : now};
    progress.total = total;
    progress.done += steps;
    progress.advanced = now;
    pthread_mutex_unlock(&counting);
}

static void word_progress(const struct progress *now, char *out, size_t size)
{
    const int used = snprintf(out, size, "%d of %d %s", now->done, now->total, now->unit);
    const double seconds = (double)(clock_now() - now->started) / (double)SECOND;
    if (!now->done || seconds < 1) return;
    const double rate = now->done / seconds;
    const int left = (int)fmin(ceil((now->total - now->done) / rate), INT_MAX);
    (void)snprintf(out + used, size - (size_t)used, ", %.*f a second, %d:%02d left", rate < 10,
                   rate, left / 60, left % 60);
}

/* A line that wrapped could not be erased, so it is cut to fit. */
static void draw_locked(const struct progress *now)
{
    static const char full[MOST_BAR_COLUMNS + 1] = "##############################";
    struct winsize window = {0};
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const int columns = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1;
    const int width = min_int(columns / 3, MOST_BAR_COLUMNS);
    const int filled = (int)((int64_t)width * min_int(now->done, now->total) / now->total);
    char text[2 * USUAL_COLUMNS];
    word_progress(now, text, sizeof text);
    (void)fprintf(stderr, "\r[%-*.*s] %.*s\033[K", width, filled, full,
                  max_int(columns - width - (int)strlen("[] "), 0), text);
    is_shown = true;
}

void progress_redraw(void)
{
    pthread_mutex_lock(&counting);
    const struct progress now = progress;
    pthread_mutex_unlock(&counting);
    if (pthread_mutex_trylock(&writing)) return;
    if (is_enabled && now.total) draw_locked(&now);
    pthread_mutex_unlock(&writing);
}

void progress_end(void)
{
    /* A message may be stuck in a pipe that nobody reads, and then there is no bar. */
    if (!terminal_is_interactive()) return;
    pthread_mutex_lock(&writing);
    if (is_shown) (void)fputs(ERASE_LINE, stderr);
    is_enabled = is_shown = false;
    pthread_mutex_unlock(&writing);
}
