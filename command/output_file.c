#include "command/output_file.h"

#include "command/input_file.h"
#include "core/write_all.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILES "/proc/self/fd/"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, output_file) unfinished;

static status cannot_write(const output_file *self, problem *why)
{
    return problem_set(why, errno == EPIPE ? STATUS_CANCELLED : STATUS_UNREADABLE,
                       "cannot write to %.400s: %m",
                       is_standard_stream(self->path) ? "standard output" : self->path);
}

static void make_folders_of(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(path, ACCESSPERMS); /* opening the file says what went wrong */
        *slash = '/';
    }
}

static int folder_length(const char *path)
{
    return (int)(base_name(path) - path);
}

/* A folder takes new names one at a time. Creating a file in it and then renaming that would keep
 * it busy for longer than a GPU needs for a photo. A file with no name is also gone after any
 * crash. Not every file system has them. */
static int create_unnamed(const char *target)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    return path_exists(OWN_FILES) ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE)
                                  : -1;
}

static bool link_unnamed(const output_file *self, const char *path)
{
    char own[sizeof OWN_FILES + sizeof "2147483647"];
    (void)snprintf(own, sizeof own, OWN_FILES "%d", self->descriptor);
    return !linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static bool create_named(output_file *self, const char *path)
{
    self->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    return self->descriptor >= 0;
}

/* Gives an unnamed file a hidden name, or creates a file that has one. */
static bool take_hidden_name(output_file *self)
{
    static unsigned serial;
    bool is_taken = false;
    pthread_mutex_lock(&lock);
    do {
        (void)snprintf(self->temporary, sizeof self->temporary, "%.*s.cornerd-%d-%u",
                       folder_length(self->target), self->target, getpid(), serial++);
        is_taken = self->descriptor >= 0 ? link_unnamed(self, self->temporary)
                                         : create_named(self, self->temporary);
    } while (!is_taken && errno == EEXIST);
    if (is_taken) LIST_INSERT_HEAD(&unfinished, self, among_open);
    pthread_mutex_unlock(&lock);
    return is_taken;
}

static void create(output_file *self)
{
    self->descriptor = create_unnamed(self->target);
    if (self->descriptor >= 0 || take_hidden_name(self) || errno != ENOENT) return;
    make_folders_of(self->target);
    self->temporary[0] = '\0';
    self->descriptor = create_unnamed(self->target);
    if (self->descriptor < 0) take_hidden_name(self);
}

static bool is_standard_output(const struct stat *file)
{
    struct stat own;
    return !fstat(STDOUT_FILENO, &own) && own.st_dev == file->st_dev && own.st_ino == file->st_ino;
}

status output_open(output_file *out, const char *path, problem *why)
{
    out->path = path;
    out->target[0] = out->temporary[0] = '\0';
    struct stat about;
    const bool exists = !stat(path, &about);
    if (is_standard_stream(path) || (exists && is_standard_output(&about))) {
        out->descriptor = dup(STDOUT_FILENO);
    } else if (exists && !S_ISREG(about.st_mode)) {
        out->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        /* A link stays, and the file that it leads to is replaced. */
        if (!exists || !realpath(path, out->target))
            (void)snprintf(out->target, sizeof out->target, "%s", path);
        create(out);
        if (exists && out->descriptor >= 0)
            (void)fchmod(out->descriptor, about.st_mode & ACCESSPERMS);
    }
    return out->descriptor < 0 ? cannot_write(out, why) : STATUS_OK;
}

status output_write(output_file *self, span content, problem *why)
{
    return write_all(self->descriptor, content) ? STATUS_OK : cannot_write(self, why);
}

status output_close(output_file *self, problem *why)
{
    /* A link cannot replace a file, as renaming does. */
    const bool is_unnamed = self->target[0] && !self->temporary[0];
    if ((is_unnamed && !link_unnamed(self, self->target) && !take_hidden_name(self)) ||
        close(self->descriptor))
        return cannot_write(self, why);
    if (!self->temporary[0]) return STATUS_OK;
    if (rename(self->temporary, self->target)) return cannot_write(self, why);
    pthread_mutex_lock(&lock);
    LIST_REMOVE(self, among_open);
    pthread_mutex_unlock(&lock);
    return STATUS_OK;
}

void outputs_abandon(void)
{
    pthread_mutex_lock(&lock);
    for (const output_file *one = LIST_FIRST(&unfinished); one; one = LIST_NEXT(one, among_open))
        (void)unlink(one->temporary);
}
