/* From -o and --draw to the format and the place of each output. */
#include "command/arena.h"
#include "command/folders.h"
#include "command/worklist.h"
#include "core/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const RESULT_FORMATS[] = {"json", "npz", "npy", "png", "ply"};

/* A file of such a name would mislead whoever opens it. */
static const char *const FOREIGN_FORMATS[] = {
    "csv",     "tsv", "xlsx", "xml", "yaml", "yml", "db",  "sqlite", "h5",  "hdf5", "mat",  "pkl",
    "parquet", "pfm", "exr",  "flo", "pcd",  "las", "obj", "xyz",    "pgm", "tif",  "tiff", "bmp",
    "webp",    "gif", "svg",  "pdf", "mp4",  "avi", "mkv", "mov",    "gz",  "zip"};

static bool has_extension(const char *path, const char *format)
{
    const char *own = extension_of(path);
    return *own && !strcasecmp(own + 1, format);
}

static bool is_named_folder(const char *path)
{
    return !*base_name(path) || is_folder(path);
}

static bool holds_lines(const char *path)
{
    return !is_named_folder(path) &&
           (has_extension(path, "jsonl") || has_extension(path, "ndjson"));
}

static bool has_foreign_format(const char *path)
{
    for (size_t i = 0; i < ARRAY_LEN(FOREIGN_FORMATS); i++)
        if (has_extension(path, FOREIGN_FORMATS[i])) return !is_named_folder(path);
    return false;
}

/* These two go by the extension, and give NULL or -1 for any other. */
static const char *result_format_of(const char *path)
{
    for (size_t i = 0; !is_named_folder(path) && i < ARRAY_LEN(RESULT_FORMATS); i++)
        if (has_extension(path, RESULT_FORMATS[i])) return RESULT_FORMATS[i];
    return holds_lines(path) ? "json" : NULL;
}

static int picture_format_of(const char *path)
{
    if (is_named_folder(path)) return -1;
    if (has_extension(path, "jpg") || has_extension(path, "jpeg")) return IMAGE_JPEG;
    if (has_extension(path, "ppm") || has_extension(path, "pnm")) return IMAGE_PNM;
    return has_extension(path, "png") ? IMAGE_PNG : -1;
}

static const option_rule *format_rule(const arguments *given)
{
    return option_find(span_of("format"), given->command->kind);
}

static bool writes_format(const arguments *given, const char *format)
{
    for (int i = 0; format && option_choice(format_rule(given), i); i++)
        if (!strcmp(format, option_choice(format_rule(given), i))) return true;
    return false;
}

static status follow_extension(arguments *given, problem *why)
{
    const char *path = given->output;
    const char *implied = result_format_of(path);
    const char *asked = arguments_parameter(given, "format");
    if (writes_format(given, implied)) {
        if (!asked) arguments_add_parameter(given, "format", implied);
        if (!asked || text_is_like(text_trimmed(span_of(asked)), implied)) return STATUS_OK;
        return problem_set(why, STATUS_BAD_REQUEST,
                           "format=%.64s does not go with -o %.300s; leave format out", asked,
                           path);
    }
    const bool is_picture = picture_format_of(path) >= 0;
    if (is_picture && given->command->drawn && !given->drawing) {
        given->drawing = path;
        given->output = NULL;
    } else if (implied || is_picture || has_foreign_format(path)) {
        return problem_set(
            why, STATUS_BAD_REQUEST, "-o is %.300s, but %s", path,
            is_picture && given->drawing
                ? "--draw names the picture already"
                : arena_printf("%s writes %s", given->command->name, given->command->outputs));
    }
    return STATUS_OK;
}

status worklist_read_settings(worklist *self, problem *why)
{
    arguments *given = &self->given;
    if ((given->output && follow_extension(given, why)) ||
        options_read(&self->settings, given->command->kind, given->command->name, given->parameters,
                     given->parameter_count, why))
        return why->code;
    if (!arguments_parameter(given, "timeout_ms")) self->settings.timeout_ms = 0;
    return STATUS_OK;
}

static const char *format_name(const worklist *self)
{
    const bool is_dense = self->given.command->kind == CALL_DISPARITY;
    return option_choice(format_rule(&self->given), is_dense ? (int)self->settings.disparity_format
                                                             : (int)self->settings.format);
}

static bool is_device_or_pipe(const char *path)
{
    struct stat about;
    return is_standard_stream(path) ||
           (!stat(path, &about) && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

static bool is_terminal(const char *path)
{
    if (is_standard_stream(path)) return isatty(STDOUT_FILENO);
    struct stat about;
    if (stat(path, &about) || !S_ISCHR(about.st_mode)) return false;
    const int device = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    const bool result = device >= 0 && isatty(device);
    if (device >= 0) close(device);
    return result;
}

/* The photo's whole name stays, so that a.jpg and a.png get a file each. */
static const char *path_in_folder(const char *folder, work_item *item, const char *format)
{
    const char *path = arena_printf("%s.%s", path_join(folder, item->name), format);
    if (strlen(base_name(path)) > NAME_MAX)
        item->refusal =
            arena_printf("%s has too long a name to take .%s; shorten it", item->path, format);
    return path;
}

static status check_folder(const char *flag_name, const char *path, problem *why)
{
    if (is_named_folder(path) ||
        !(is_device_or_pipe(path) || path_exists(path) || result_format_of(path) ||
          picture_format_of(path) >= 0 || has_foreign_format(path)))
        return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "there are many inputs, and %.300s can hold only one result; give %s FOLDER",
                       is_standard_stream(path) ? "standard output" : path, flag_name);
}

static status place_results(worklist *self, const char *path, problem *why)
{
    const char *format = format_name(self);
    const bool is_json = !strcmp(format, "json");
    if (is_json && (holds_lines(path) || (self->is_many && is_device_or_pipe(path)))) {
        self->lines_path = path;
        self->lists_paths = true;
        return STATUS_OK;
    }
    if (self->is_many && check_folder("-o", path, why))
        return is_json ? problem_append(why, ", or -o FILE.jsonl") : why->code;
    if (!is_json && is_terminal(path))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "format=%s is binary, and would garble the terminal; give -o FILE.%s",
                           format, format);
    const bool is_in_folder = self->is_many || is_named_folder(path);
    for (work_item *item = self->items; item < self->items + self->count; item++)
        item->result_path = is_in_folder ? path_in_folder(path, item, format) : path;
    return STATUS_OK;
}

static status place_pictures(worklist *self, const char *path, problem *why)
{
    if (self->is_many && check_folder("--draw", path, why)) return why->code;
    const bool is_in_folder = self->is_many || is_named_folder(path);
    const int format = is_in_folder ? IMAGE_JPEG : picture_format_of(path);
    if (format < 0)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "--draw is %.300s, but must end in .png, .jpg or .ppm, or be a folder",
                           path);
    self->picture_format = (image_format)format;
    for (work_item *item = self->items; item < self->items + self->count; item++)
        item->picture_path = is_in_folder ? path_in_folder(path, item, "jpg") : path;
    return STATUS_OK;
}

/* Which file a path leads to, whatever links are on the way. */
typedef struct file_identity {
    dev_t device;
    ino_t inode;
} file_identity;

typedef struct identity_set {
    file_identity *members;
    int count;
} identity_set;

/* `stream` is what "-" stands for. */
static bool identify(const char *path, int stream, file_identity *out)
{
    struct stat about;
    if (!path || (is_standard_stream(path) ? fstat(stream, &about) : stat(path, &about)) ||
        !S_ISREG(about.st_mode))
        return false;
    *out = (file_identity){about.st_dev, about.st_ino};
    return true;
}

static int compare_identities(const void *first, const void *second)
{
    const file_identity *a = first, *b = second;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static void add_identity(identity_set *set, const char *path)
{
    file_identity added;
    if (!identify(path, STDOUT_FILENO, &added)) return;
    set->members = arena_grow(set->members, set->count, sizeof added);
    set->members[set->count++] = added;
}

static status check_inputs(const identity_set *replaced, const input_file *files, int count,
                           problem *why)
{
    for (int i = 0; i < count; i++) {
        file_identity own;
        if (identify(files[i].path, STDIN_FILENO, &own) &&
            bsearch(&own, replaced->members, (size_t)replaced->count, sizeof own,
                    compare_identities))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "%.400s is an input, and would be overwritten; write elsewhere",
                               input_label(&files[i]));
    }
    return STATUS_OK;
}

static status check_no_input_is_replaced(const worklist *self, problem *why)
{
    identity_set replaced = {0};
    add_identity(&replaced, self->lines_path);
    for (const work_item *item = self->items; item < self->items + self->count; item++) {
        add_identity(&replaced, item->result_path);
        add_identity(&replaced, item->picture_path);
    }
    if (!replaced.count) return STATUS_OK;
    qsort(replaced.members, (size_t)replaced.count, sizeof(file_identity), compare_identities);
    for (const work_item *item = self->items; item < self->items + self->count; item++)
        if (check_inputs(&replaced, item->files, item->file_count, why)) return why->code;
    return check_inputs(&replaced, self->given.attached, self->given.attached_count, why);
}

/* So that a long job does not find this out at its end. */
static status check_writable(const char *path, problem *why)
{
    if (!path || is_device_or_pipe(path)) return STATUS_OK;
    const char *above = path;
    for (const char *end = path + strlen(path); !path_exists(above) && end > path;) {
        while (--end > path && end[-1] != '/')
            continue;
        above = arena_printf("%.*s.", (int)(end - path), path);
    }
    if (!access(above, W_OK)) return STATUS_OK;
    return problem_set(why, STATUS_UNREADABLE, "cannot write to %.400s: %m", path);
}

status worklist_place_outputs(worklist *self, problem *why)
{
    const char *output = self->given.output, *drawing = self->given.drawing;
    if (!output && !drawing) output = "-";
    if ((output && place_results(self, output, why)) ||
        (drawing && place_pictures(self, drawing, why)))
        return why->code;
    const work_item *first = self->items;
    if (first->result_path && first->picture_path &&
        !strcmp(first->result_path, first->picture_path))
        return problem_set(why, STATUS_BAD_REQUEST, "-o and --draw are both %.400s", drawing);
    if (check_writable(output, why) || check_writable(drawing, why)) return why->code;
    return check_no_input_is_replaced(self, why);
}
