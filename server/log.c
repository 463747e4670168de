/* Lines gather in memory, and a thread of their own writes them, since any write may block. */
#include "server/log.h"

#include "core/clock.h"
#include "core/threads.h"
#include "core/write_all.h"
#include "server/log_line.h"

#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 256 << 10
};

#define FLUSH_TIMEOUT (500 * MILLISECOND)

const char *const log_level_names[] = {"error", "warn", "info", "debug", NULL};
const char *const log_format_names[] = {"auto", "json", "text", NULL};

typedef struct line_batch {
    size_t size;
    char text[BATCH_BYTES];
} line_batch;

static log_level threshold;
static bool is_text;
static _Atomic uint64_t dropped;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static line_batch *filling;
static bool is_writing;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static line_batch batches[2];

/* A pipe takes up to PIPE_BUF bytes in one piece, so other writers cannot split these lines. */
static void write_batch(const line_batch *lines)
{
    const char *end = lines->text + lines->size;
    for (const char *start = lines->text; start < end;) {
        const char *last = memrchr(start, '\n', min_size((size_t)(end - start), PIPE_BUF));
        if (!last) last = rawmemchr(start, '\n');
        if (!write_all(STDERR_FILENO, (span){(const uint8_t *)start, (size_t)(last + 1 - start)}))
            for (; start <= last; start++)
                dropped += *start == '\n';
        start = last + 1;
    }
}

static line_batch *take_batch(void)
{
    pthread_mutex_lock(&lock);
    is_writing = false;
    while (!filling->size)
        pthread_cond_wait(&filled, &lock);
    line_batch *full = filling;
    filling = &batches[full == batches];
    filling->size = 0;
    is_writing = true;
    pthread_mutex_unlock(&lock);
    return full;
}

static size_t compose(char *line, log_level level, const char *message, const log_field *fields)
{
    return (is_text ? log_line_text : log_line_json)(line, level, message, fields);
}

static bool report_gap(uint64_t lines)
{
    char line[LOG_LINE_BYTES];
    const log_field fields[] = {LOG_NUMBER("lines", lines), {0}};
    const size_t size = compose(line, LEVEL_WARN, "log lines were dropped", fields);
    return write_all(STDERR_FILENO, (span){(const uint8_t *)line, size});
}

static void *run_writer(void *unused)
{
    for (uint64_t reported = 0;;) {
        write_batch(take_batch());
        const uint64_t total = dropped;
        if (total > reported && log_enabled(LEVEL_WARN) && report_gap(total - reported))
            reported = total;
    }
    return unused;
}

bool log_start(log_level most_detailed, log_format format)
{
    threshold = most_detailed;
    is_text = format == LOG_AUTO ? isatty(STDERR_FILENO) : format == LOG_AS_TEXT;
    filling = batches;
    tzset();
    /* It is never joined, as it may be stuck in a write when the process ends. */
    pthread_t writer;
    return thread_start(&writer, "log", run_writer, NULL) && !pthread_detach(writer);
}

bool log_enabled(log_level level)
{
    return level <= threshold;
}

bool log_is_text(void)
{
    return is_text;
}

void log_write(log_level level, const char *message, const log_field *fields)
{
    if (!log_enabled(level)) return;
    char line[LOG_LINE_BYTES];
    const size_t size = compose(line, level, message, fields);
    pthread_mutex_lock(&lock);
    if (size <= BATCH_BYTES - filling->size) {
        memcpy(filling->text + filling->size, line, size);
        filling->size += size;
    } else {
        dropped++;
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&filled);
}

static bool has_lines(void)
{
    pthread_mutex_lock(&lock);
    const bool has_any = is_writing || filling->size;
    pthread_mutex_unlock(&lock);
    return has_any;
}

void log_flush(void)
{
    const nanoseconds deadline = clock_now() + FLUSH_TIMEOUT;
    while (has_lines() && clock_now() < deadline)
        (void)poll(NULL, 0, 1);
}

uint64_t log_dropped_lines(void)
{
    return dropped;
}
