#include "command/output_file.h"

#include "command/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void create_locked(output_file *self)
{
    static unsigned serial;
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    do {
        (void)snprintf(self->temporary, sizeof self->temporary, "%.*s.cornerd-%d-%u",
                       (int)(base_name(self->target) - self->target), self->target, getpid(),
                       serial++);
        self->descriptor = open(self->temporary, flags, DEFFILEMODE);
        if (self->descriptor >= 0 || errno != ENOENT) continue;
        make_folders_of(self->temporary);
        self->descriptor = open(self->temporary, flags, DEFFILEMODE);
    } while (self->descriptor < 0 && errno == EEXIST);
    if (self->descriptor >= 0) LIST_INSERT_HEAD(&unfinished, self, among_open);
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
        pthread_mutex_lock(&lock);
        create_locked(out);
        pthread_mutex_unlock(&lock);
        if (exists && out->descriptor >= 0)
            (void)fchmod(out->descriptor, about.st_mode & ACCESSPERMS);
    }
    return out->descriptor < 0 ? cannot_write(out, why) : STATUS_OK;
}

status output_write(output_file *self, span content, problem *why)
{
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(self->descriptor, content.data + done, content.size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* whoever started the program may have set O_NONBLOCK */
            (void)poll(&(struct pollfd){.fd = self->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return cannot_write(self, why);
    }
    return STATUS_OK;
}

status output_close(output_file *self, problem *why)
{
    if (close(self->descriptor)) return cannot_write(self, why);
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
