#include "camera/camera_folder.h"

#include "camera/cache_internal.h"
#include "core/cancel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum place_kind {
    PLACE_NONE,
    PLACE_FILE,
    PLACE_FOLDER
} place_kind;

/* Sets `path` to where `name` really lies. Links must work, since Kubernetes mounts each file of a
 * ConfigMap as one. Anything hidden, outside `folder` or special counts as absent. */
static place_kind locate(const char *folder, const char *name, char path[PATH_MAX])
{
    if (!*name || *name == '.' || *name == '/' || strstr(name, "/.")) return PLACE_NONE;
    char root[PATH_MAX];
    char joined[PATH_MAX];
    if (!realpath(folder, root)) return PLACE_NONE;
    if (snprintf(joined, sizeof joined, "%s/%s", root, name) >= PATH_MAX) return PLACE_NONE;
    const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (!realpath(joined, path) || strncmp(path, root, length) != 0 || path[length] != '/')
        return PLACE_NONE;
    struct stat about;
    if (stat(path, &about) != 0) return PLACE_NONE;
    if (S_ISDIR(about.st_mode)) return PLACE_FOLDER;
    return S_ISREG(about.st_mode) ? PLACE_FILE : PLACE_NONE;
}

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool is_yaml_or_map(const char *name)
{
    return has_extension(name, ".yaml") || has_extension(name, ".yml") ||
           has_extension(name, ".npy");
}

/* Messages quote from a file, so one of another kind is never opened. */
static bool can_be_named(const char *name)
{
    return is_yaml_or_map(name) || has_extension(name, ".txt") || has_extension(name, ".json") ||
           has_extension(name, ".xml") || has_extension(name, ".npz") ||
           has_extension(name, ".bin");
}

static int is_folder_member(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return *name != '.' && (is_yaml_or_map(name) || strcasecmp(name, "cameras.txt") == 0);
}

/* Not alphasort(), whose order depends on the locale. */
static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void free_entries(struct dirent **entries, int count)
{
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
}

static status unreadable(const camera_folder *folder, const char *name, problem *why)
{
    char buffer[128];
    const bool passing = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    return problem_set(why, passing ? STATUS_OVERLOADED : STATUS_BAD_REQUEST,
                       "the server cannot read %.200s in its %s folder: %s", name, folder->setting,
                       strerror_r(errno, buffer, sizeof buffer));
}

/* One allocation holds the content and then the name. */
static status read_open_file(const camera_folder *folder, int file, const char *name,
                             named_files *out, problem *why)
{
    struct stat about;
    if (fstat(file, &about) != 0) return unreadable(folder, name, why);
    const size_t size = (size_t)about.st_size;
    if (size > folder->max_text.most && !has_extension(name, ".npy")) {
        return problem_set(why, STATUS_TOO_LARGE,
                           "%.200s has %zu bytes; a text calibration may have %zu (%s)", name, size,
                           folder->max_text.most, folder->max_text.name);
    }
    uint8_t *bytes = camera_allocate(folder->budget, size + strlen(name) + 1, why);
    if (!bytes) return why->code;
    calibration_file *added = &out->files[out->count++];
    *added = (calibration_file){memcpy(bytes + size, name, strlen(name) + 1), {bytes, 0}};
    while (added->content.size < size) {
        if (check_cancelled(why)) return why->code;
        const size_t wanted = min_size(size - added->content.size, BYTES_PER_POLL);
        const ssize_t got = read(file, bytes + added->content.size, wanted);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return unreadable(folder, name, why);
        if (got > 0) added->content.size += (size_t)got;
    }
    return STATUS_OK;
}

static status read_file(const camera_folder *folder, const char *path, const char *name,
                        named_files *out, problem *why)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return unreadable(folder, name, why);
    const status outcome = read_open_file(folder, file, name, out, why);
    close(file);
    return outcome;
}

static status not_found(const camera_folder *folder, const char *name, problem *why)
{
    return problem_set(why, STATUS_NOT_FOUND,
                       "there is no camera '%.200s' inside the %s folder; /v1/info lists the names",
                       name, folder->setting);
}

static status read_members(const camera_folder *folder, const char *path, const char *name,
                           named_files *out, problem *why)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_folder_member, by_bytes);
    if (count < 0) return unreadable(folder, name, why);
    status outcome = STATUS_OK;
    if (count == 0 || count > MAX_CALIBRATION_FILES) {
        outcome = problem_set(
            why, count ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST,
            "the folder %.200s has %d .yaml, .yml, .npy and cameras.txt files, and needs "
            "1 to %d",
            name, count, MAX_CALIBRATION_FILES);
    }
    const char *separator = name[strlen(name) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count && !outcome; i++) {
        char member[PATH_MAX + NAME_MAX + 1];
        char member_path[PATH_MAX];
        (void)snprintf(member, sizeof member, "%s%s%s", name, separator, entries[i]->d_name);
        outcome = locate(folder->path, member, member_path) == PLACE_FILE
                      ? read_file(folder, member_path, member, out, why)
                      : not_found(folder, member, why);
    }
    free_entries(entries, count);
    return outcome;
}

status camera_folder_read(const camera_folder *folder, const char *name, named_files *out,
                          problem *why)
{
    if (!folder->path) {
        return problem_set(why, STATUS_NOT_FOUND,
                           "there is no camera '%.200s', because the server has no %s folder; "
                           "send the calibration as a camera part",
                           name, folder->setting);
    }
    char path[PATH_MAX];
    const place_kind kind = locate(folder->path, name, path);
    if (kind == PLACE_FILE && can_be_named(name)) return read_file(folder, path, name, out, why);
    if (kind == PLACE_FOLDER) return read_members(folder, path, name, out, why);
    return not_found(folder, name, why);
}

void named_files_free(named_files *read, const camera_budget *budget)
{
    for (int i = 0; i < read->count; i++)
        camera_free(budget, read->files[i].content.data);
    read->count = 0;
}

void camera_folder_list(const char *folder, void (*visit)(void *context, const char *name),
                        void *context)
{
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, NULL, by_bytes) : 0;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        const place_kind kind = locate(folder, entries[i]->d_name, path);
        if (kind == PLACE_FOLDER || (kind == PLACE_FILE && can_be_named(entries[i]->d_name)))
            visit(context, entries[i]->d_name);
    }
    free_entries(entries, count);
}
