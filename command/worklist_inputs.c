/* From the files and folders on the command line to the inputs of each call. */
#include "command/arena.h"
#include "command/folders.h"
#include "command/worklist.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct image_list {
    struct listed_image {
        input_file file;
        const char *name;
    } * images;
    int count;
    bool has_folder;
} image_list;

static void add_image(image_list *list, input_file file, const char *name)
{
    list->images = arena_grow(list->images, list->count, sizeof *list->images);
    list->images[list->count++] = (struct listed_image){file, name};
}

static status list_folder(const worklist *self, const char *folder, const char *prefix,
                          image_list *out, problem *why)
{
    const call_kind kind = self->given.command->kind;
    const input_file *masks = arguments_attachment(&self->given, "mask");
    const folder_search search = {
        .goes_below = kind != CALL_TRACK,
        .takes_stored = kind == CALL_MATCH || kind == CALL_PAIRS,
        .left_out = {self->given.output, self->given.drawing, masks ? masks->path : NULL}};
    folder_listing found;
    if (folder_list(folder, search, &found, why)) return why->code;
    out->has_folder = true;
    for (int i = 0; i < found.count; i++)
        add_image(out, (input_file){.path = path_join(folder, found.names[i])},
                  path_join(prefix, found.names[i]));
    return STATUS_OK;
}

/* A regular file is left for later. A pipe can be read only once, and so is read now. */
static status list_operand(const worklist *self, const char *path, const char *name,
                           image_list *out, problem *why)
{
    if (is_folder(path)) return list_folder(self, path, name ? name : "", out, why);
    input_file file = {.path = path};
    struct stat about;
    const bool is_stream =
        is_standard_stream(path) || (!stat(path, &about) && !S_ISREG(about.st_mode));
    if (is_stream && input_read_to_arena(&file, self->given.engine.max_body_bytes, why))
        return why->code;
    add_image(out, file, name ? name : base_name(path));
    return STATUS_OK;
}

/* A file keeps its own name, even if it is a link. */
static const char *absolute_path(const char *path)
{
    char real[PATH_MAX];
    const char *name = is_folder(path) ? path + strlen(path) : base_name(path);
    if (!realpath(arena_printf("%.*s%s", (int)(name - path), path, *name ? "." : ""), real))
        return path_join("/", name);
    return path_join(real, name);
}

/* Several operands go by their paths below the folder that holds them all, so no two are alike. */
static status list_all_operands(const worklist *self, image_list *out, problem *why)
{
    const int count = self->given.operand_count;
    const char **names = arena_array((size_t)count, sizeof *names);
    size_t shared = SIZE_MAX;
    for (int i = 0; i < count; i++) {
        names[i] = absolute_path(self->given.operands[i]);
        size_t alike = 0;
        for (size_t at = 0; at < shared && names[i][at] && names[i][at] == names[0][at]; at++)
            if (names[i][at] == '/') alike = at + 1;
        shared = alike;
    }
    for (int i = 0; i < count; i++)
        if (list_operand(self, self->given.operands[i], names[i] + shared, out, why))
            return why->code;
    return STATUS_OK;
}

/* The item goes by `first`, and `second` may be NULL. */
static work_item *add_item(worklist *self, const struct listed_image *first,
                           const struct listed_image *second, const char *const roles[2])
{
    const int count = second ? 2 : 1;
    input_file *files = arena_array((size_t)count + 1, sizeof *files);
    for (int i = 0; i < count; i++) {
        files[i] = i ? second->file : first->file;
        files[i].role = roles[i];
    }
    self->items = arena_grow(self->items, self->count, sizeof *self->items);
    self->items[self->count] =
        (work_item){files, count, count, .path = first->file.path, .name = first->name};
    return &self->items[self->count++];
}

static const char *const *roles_of(const worklist *self, int images)
{
    static const char *const lone[2] = {"image"}, *const frames[2] = {"b", "right"};
    if (self->is_sequence) return frames;
    return images == 1 ? lone : self->given.command->roles;
}

static status take_singly(worklist *self, problem *why)
{
    image_list all = {0};
    if (list_all_operands(self, &all, why)) return why->code;
    self->is_many = all.has_folder || all.count > 1;
    for (int i = 0; i < all.count; i++)
        add_item(self, &all.images[i], NULL, roles_of(self, 1));
    return STATUS_OK;
}

static status take_together(worklist *self, problem *why)
{
    image_list all = {0};
    if (list_all_operands(self, &all, why)) return why->code;
    input_file *files = arena_array((size_t)all.count, sizeof *files);
    for (int i = 0; i < all.count; i++) {
        files[i] = all.images[i].file;
        files[i].role = "image";
    }
    self->items = arena_array(1, sizeof *self->items);
    self->items[self->count++] =
        (work_item){files, all.count, all.count, self->given.operands[0], .name = "pairs"};
    self->lists_paths = all.has_folder;
    return STATUS_OK;
}

/* Of two lists in natural order: which one's next image comes first, or 0 if they share a name. */
static int compare_next(const image_list sides[2], const int next[2])
{
    if (next[0] == sides[0].count || next[1] == sides[1].count)
        return next[0] == sides[0].count ? 1 : -1;
    return compare_naturally(sides[0].images[next[0]].name, sides[1].images[next[1]].name);
}

/* Returns how many names the two share. */
static int pair_by_name(worklist *self, const image_list sides[2])
{
    int shared = 0;
    for (int next[2] = {0, 0}; next[0] < sides[0].count || next[1] < sides[1].count;) {
        const int order = compare_next(sides, next);
        const int side = order > 0;
        const struct listed_image *first = &sides[side].images[next[side]++];
        work_item *added =
            add_item(self, first, order ? NULL : &sides[1].images[next[1]++], roles_of(self, 2));
        if (order)
            added->refusal = arena_printf("%s has no partner of that name in %s", first->file.path,
                                          self->given.operands[!side]);
        shared += !order;
    }
    return shared;
}

/* Going by name, a dropped frame shifts no other. Folders that share no name go by their order. */
static status pair_folders(worklist *self, const image_list sides[2], problem *why)
{
    if (pair_by_name(self, sides)) return STATUS_OK;
    self->count = 0;
    if (sides[0].count != sides[1].count)
        return problem_set(why, STATUS_UNREADABLE,
                           "%.150s has %d images and %.150s has %d, and they share no name, so "
                           "nothing says which belong together",
                           self->given.operands[0], sides[0].count, self->given.operands[1],
                           sides[1].count);
    for (int i = 0; i < sides[0].count; i++)
        add_item(self, &sides[0].images[i], &sides[1].images[i], roles_of(self, 2));
    return STATUS_OK;
}

static status pair_one_with_each(worklist *self, image_list sides[2], problem *why)
{
    const int many = sides[1].has_folder;
    if (self->given.command->kind != CALL_MATCH)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%.200s is a folder and %.200s is not; give two files or two folders",
                           self->given.operands[many], self->given.operands[!many]);
    if (input_read_to_arena(&sides[!many].images->file, self->given.engine.max_body_bytes, why))
        return why->code;
    for (int i = 0; i < sides[many].count; i++) {
        work_item *added = add_item(self, &sides[0].images[many ? 0 : i],
                                    &sides[1].images[many ? i : 0], roles_of(self, 2));
        added->path = sides[many].images[i].file.path;
        added->name = sides[many].images[i].name;
    }
    return STATUS_OK;
}

static status take_in_twos(worklist *self, problem *why)
{
    image_list sides[2] = {0};
    for (int i = 0; i < 2; i++)
        if (list_operand(self, self->given.operands[i], NULL, &sides[i], why)) return why->code;
    self->is_many = sides[0].has_folder || sides[1].has_folder;
    if (sides[0].has_folder && sides[1].has_folder) return pair_folders(self, sides, why);
    if (self->is_many) return pair_one_with_each(self, sides, why);
    add_item(self, sides[0].images, sides[1].images, roles_of(self, 2));
    return STATUS_OK;
}

static status take_frames(worklist *self, problem *why)
{
    const arguments *given = &self->given;
    self->is_sequence = given->operand_count != 2 || is_folder(given->operands[0]);
    static const char *const for_two_frames[] = {"points", "guesses", "right"};
    for (size_t i = 0; self->is_sequence && i < ARRAY_LEN(for_two_frames); i++)
        if (arguments_attachment(given, for_two_frames[i]))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "--%s goes with two frames; a sequence finds its own points, and "
                               "takes its right frames as a second folder",
                               for_two_frames[i]);
    return given->operand_count == 2 ? take_in_twos(self, why) : take_singly(self, why);
}

static status check_operands(const arguments *given, problem *why)
{
    const call_kind kind = given->command->kind;
    const int count = given->operand_count;
    const bool takes_two = kind == CALL_MATCH || kind == CALL_STEREO || kind == CALL_DISPARITY;
    for (int i = takes_two ? 2 : 1; i < count; i++) {
        const char *word = given->operands[i];
        struct stat about;
        if (takes_two)
            return problem_set(why, STATUS_BAD_REQUEST,
                               "'%.400s' is not name=value, and there are two inputs already",
                               word);
        if (kind == CALL_FEATURES && !is_standard_stream(word) && lstat(word, &about))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "'%.400s' is neither a file nor name=value; detect takes one file "
                               "or more, and then its parameters",
                               word);
    }
    const bool needs_two = kind == CALL_MATCH || kind == CALL_TRACK || kind == CALL_PAIRS;
    if (count > 1 || (count && (!needs_two || (kind != CALL_MATCH && is_folder(*given->operands)))))
        return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "%s needs %s", given->command->name,
                       kind == CALL_MATCH ? "two files or folders"
                       : needs_two        ? "two files or more, or a folder"
                       : takes_two        ? "two files or folders, or one that has both eyes"
                                          : "a file or a folder, or - for standard input");
}

/* As COLMAP names them, or with the photo's own extension or stem. */
static void find_own_mask(work_item *item, const char *folder)
{
    const char *same = path_join(folder, item->name);
    const char *const paths[] = {arena_printf("%s.png", same),
                                 arena_printf("%.*s.png", (int)(extension_of(same) - same), same),
                                 same};
    for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
        if (!path_exists(paths[i])) continue;
        item->files[item->file_count++] = (input_file){.role = "mask", .path = paths[i]};
        return;
    }
    item->refusal = arena_printf("%s has no mask, such as %s", item->path, paths[0]);
}

/* A folder of masks leaves the attachments, since each item then has its own. */
static status read_attachments(worklist *self, problem *why)
{
    arguments *given = &self->given;
    int kept = 0;
    for (int i = 0; i < given->attached_count; i++) {
        input_file file = given->attached[i];
        if (!strcmp(file.role, "mask") && is_folder(file.path)) {
            for (work_item *item = self->items; item < self->items + self->count; item++)
                if (!item->refusal) find_own_mask(item, file.path);
            continue;
        }
        if (input_read_to_arena(&file, given->engine.max_body_bytes, why)) return why->code;
        given->attached[kept++] = file;
    }
    given->attached_count = kept;
    return STATUS_OK;
}

static status take_operands(worklist *self, problem *why)
{
    const call_kind kind = self->given.command->kind;
    if (kind == CALL_PAIRS) return take_together(self, why);
    if (kind == CALL_TRACK) return take_frames(self, why);
    const bool is_single = kind == CALL_FEATURES || self->given.operand_count == 1;
    return is_single ? take_singly(self, why) : take_in_twos(self, why);
}

status worklist_find_inputs(worklist *self, problem *why)
{
    if (check_operands(&self->given, why) || take_operands(self, why)) return why->code;
    return read_attachments(self, why);
}
