#include "command/folders.h"

#include "command/arena.h"
#include "command/input_file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

/* The later rows are refused by name, so that no photo is left out in silence. */
static const char *const PHOTO_EXTENSIONS[] = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png",  ".pgm", ".ppm",  ".pnm", ".avif", ".bmp",
    ".gif", ".heic", ".hif", ".heif", ".tif", ".tiff", ".exr", ".webp", ".j2k", ".jp2",  ".jxl",
    ".pbm", ".tga",  ".3fr", ".arw",  ".cr2", ".cr3",  ".crw", ".dng",  ".gpr", ".iiq",  ".nef",
    ".nrw", ".orf",  ".pef", ".raf",  ".raw", ".rw2",  ".rwl", ".srw",  ".x3f", NULL};
static const char *const STORED_EXTENSIONS[] = {".json", ".npz", NULL};

typedef struct walk {
    const char *root;
    bool goes_below;
    void *seen; /* a tree of the real paths of folders */
    folder_listing photos, stored, links;
} walk;

static int compare_numbers(const char **first, const char **second)
{
    const char *a = *first + strspn(*first, "0"), *b = *second + strspn(*second, "0");
    const size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
    *first = a + a_digits;
    *second = b + b_digits;
    if (a_digits != b_digits) return a_digits < b_digits ? -1 : 1;
    return memcmp(a, b, a_digits);
}

/* A number comes after the name's end, and before any other character. */
static int rank_of(unsigned char letter)
{
    return isdigit(letter) ? 1 : 2 * tolower(letter);
}

int compare_naturally(const char *first, const char *second)
{
    int order = 0;
    for (const char *a = first, *b = second; !order && (*a || *b);) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            order = compare_numbers(&a, &b);
        else
            order = rank_of((unsigned char)*a++) - rank_of((unsigned char)*b++);
    }
    return order ? order : strcmp(first, second);
}

static int compare_names(const void *first, const void *second)
{
    return compare_naturally(*(const char *const *)first, *(const char *const *)second);
}

static void sort(folder_listing *list)
{
    if (list->count) qsort((void *)list->names, (size_t)list->count, sizeof(char *), compare_names);
}

static void add(folder_listing *list, const char *name)
{
    list->names = arena_grow((void *)list->names, list->count, sizeof name);
    list->names[list->count++] = name;
}

const char *path_join(const char *folder, const char *name)
{
    const bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    return arena_printf("%s%s%s", folder, needs_slash ? "/" : "", name);
}

static bool has_extension(const char *name, const char *const *extensions)
{
    const char *own = extension_of(name);
    while (*extensions && strcasecmp(own, *extensions) != 0)
        extensions++;
    return *extensions;
}

static int compare_texts(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* Returns whether the folder is new. */
static bool mark_seen(walk *self, const char *folder)
{
    char real[PATH_MAX];
    if (!realpath(folder, real)) return true;
    if (tfind(real, &self->seen, compare_texts)) return false;
    return tsearch(arena_printf("%s", real), &self->seen, compare_texts);
}

static unsigned char type_of(DIR *folder, const struct dirent *entry)
{
    struct stat about;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(folder), entry->d_name, &about, AT_SYMLINK_NOFOLLOW))
        return entry->d_type;
    return IFTODT(about.st_mode);
}

static void visit(walk *self, const char *below);

/* Returns whether the folder could be read. */
static bool read_folder(walk *self, const char *below)
{
    DIR *folder = opendir(path_join(self->root, below));
    if (!folder) return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        const char *name = path_join(below, entry->d_name);
        const unsigned char type = type_of(folder, entry);
        if (type == DT_DIR)
            visit(self, name);
        else if (type == DT_LNK && is_folder(path_join(self->root, name)))
            add(&self->links, name);
        else if (has_extension(name, PHOTO_EXTENSIONS))
            add(&self->photos, name);
        else if (has_extension(name, STORED_EXTENSIONS))
            add(&self->stored, name);
    }
    closedir(folder);
    return true;
}

static void visit(walk *self, const char *below)
{
    if (self->goes_below && mark_seen(self, path_join(self->root, below)) &&
        !read_folder(self, below))
        add(&self->photos, below);
}

/* Linked folders come last, and count only if they lead somewhere new that is not above. */
static void follow_links(walk *self)
{
    while (self->links.count) {
        folder_listing links = self->links;
        self->links = (folder_listing){0};
        sort(&links);
        for (int i = 0; i < links.count; i++)
            visit(self, links.names[i]);
    }
}

static void keep_text(void *text)
{
    (void)text;
}

status folder_list(const char *folder, folder_search search, folder_listing *out, problem *why)
{
    walk self = {.root = folder, .goes_below = search.goes_below};
    for (const char *above = folder; is_folder(above) && mark_seen(&self, above);)
        above = path_join(above, "..");
    for (size_t i = 0; i < ARRAY_LEN(search.left_out); i++)
        if (search.left_out[i]) mark_seen(&self, search.left_out[i]);
    const bool was_read = read_folder(&self, "");
    if (!was_read) problem_set(why, STATUS_UNREADABLE, "cannot read %.400s: %m", folder);
    follow_links(&self);
    tdestroy(self.seen, keep_text);
    if (!was_read) return why->code;

    *out = search.takes_stored && !self.photos.count ? self.stored : self.photos;
    sort(out);
    if (out->count) return STATUS_OK;
    return problem_set(why, STATUS_UNREADABLE, "the directory %.400s holds no JPEG, PNG or PGM%s%s",
                       folder, search.takes_stored ? ", and no stored features" : "",
                       search.goes_below ? "" : " of its own; name the one that has the frames");
}
