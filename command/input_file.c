#include "command/input_file.h"

#include "command/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 64 << 10
};

const char *input_label(const input_file *file)
{
    return is_standard_stream(file->path) ? "standard input" : file->path;
}

static status cannot_read(const input_file *file, problem *why)
{
    return problem_set(why, STATUS_UNREADABLE, "cannot read %.400s: %m", input_label(file));
}

static status check_size(const input_file *file, size_t size, size_t most, problem *why)
{
    if (size <= most) return STATUS_OK;
    return problem_set(why, STATUS_UNREADABLE,
                       "%.400s is larger than %zu bytes; raise --max-body-bytes", input_label(file),
                       most);
}

/* Returns a descriptor, or -1. It does not wait, as it would for a pipe with a photo's name. */
static int open_regular(const input_file *file, size_t most, size_t *size, problem *why)
{
    struct stat about;
    const int opened = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (opened < 0 || fstat(opened, &about)) {
        cannot_read(file, why);
    } else if (!S_ISREG(about.st_mode)) {
        problem_set(why, STATUS_UNREADABLE, "%.400s is not a regular file", file->path);
    } else if (check_size(file, (size_t)about.st_size, most, why) == STATUS_OK) {
        *size = (size_t)about.st_size;
        return opened;
    }
    if (opened >= 0) close(opened);
    return -1;
}

status input_read(input_file *file, size_t most, allocator memory, problem *why)
{
    if (file->content.data) return STATUS_OK;
    size_t size = 0;
    const int opened = open_regular(file, most, &size, why);
    if (opened < 0) return why->code;
    uint8_t *room = allocate_from(memory, size, why);
    size_t done = 0;
    ssize_t got = 0;
    while (room && done < size && (got = read(opened, room + done, size - done)) > 0)
        done += (size_t)got;
    if (got < 0) cannot_read(file, why);
    close(opened);
    if (!room || got < 0) return why->code;
    file->content = (span){room, done};
    return STATUS_OK;
}

static status read_stream(input_file *file, FILE *stream, size_t most, problem *why)
{
    uint8_t *room = NULL;
    size_t size = 0;
    for (int pieces = 0; !feof(stream); pieces++) {
        room = arena_grow(room, pieces, PIECE_BYTES);
        size += fread(room + size, 1, PIECE_BYTES, stream);
        if (ferror(stream)) return cannot_read(file, why);
        if (check_size(file, size, most, why)) return why->code;
    }
    file->content = (span){room, size};
    return STATUS_OK;
}

static void *take_from_arena(void *unused, size_t bytes, problem *why)
{
    (void)unused;
    (void)why;
    return arena_array(bytes, 1);
}

status input_read_to_arena(input_file *file, size_t most, problem *why)
{
    if (file->content.data) return STATUS_OK;
    if (is_standard_stream(file->path)) {
        if (!feof(stdin)) return read_stream(file, stdin, most, why);
        return problem_set(why, STATUS_BAD_REQUEST, "only one input can be -, standard input");
    }
    struct stat about;
    if (!stat(file->path, &about) && S_ISREG(about.st_mode))
        return input_read(file, most, (allocator){.take = take_from_arena}, why);
    FILE *stream = fopen(file->path, "rbe");
    if (!stream) return cannot_read(file, why);
    const status result = read_stream(file, stream, most, why);
    (void)fclose(stream);
    return result;
}

status input_map(input_file *file, size_t most, problem *why)
{
    if (file->content.data) return STATUS_OK;
    size_t size = 0;
    const int opened = open_regular(file, most, &size, why);
    if (opened < 0) return why->code;
    const void *start = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, opened, 0) : "";
    if (start == MAP_FAILED)
        cannot_read(file, why);
    else
        file->content = (span){start, size};
    close(opened);
    return start == MAP_FAILED ? why->code : STATUS_OK;
}

bool is_standard_stream(const char *path)
{
    return !strcmp(path, "-");
}

bool is_folder(const char *path)
{
    struct stat about;
    return !is_standard_stream(path) && !stat(path, &about) && S_ISDIR(about.st_mode);
}

bool path_exists(const char *path)
{
    return !access(path, F_OK);
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *extension_of(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    return dot ? dot : path + strlen(path);
}
