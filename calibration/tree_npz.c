/* The arrays of numpy.savez as a mapping. Large ones, such as maps, are never expanded. */
#include "calibration/tree.h"

#include "codec/npz_reader.h"

#include <stdio.h>

enum {
    MAX_MEMBER_BYTES = 2048,
    MAX_ELEMENTS = 16, /* of a pose */
    TEXT_SIZE = 256
};

static const char TOO_LARGE[] = "an array that is too large";

static void *lend_room(void *room, size_t bytes, problem *why)
{
    (void)bytes, (void)why;
    return room;
}

/* In row order, however they are stored. */
static void add_numbers(tree *out, const char *key, const npy_array *array, size_t count)
{
    if (count != 1) tree_add(out, NODE_LIST, key, "");
    for (size_t i = 0; i < count; i++) {
        size_t offset = 0;
        size_t rest = i;
        for (int axis = array->dimensions - 1; axis >= 0; rest /= array->shape[axis--])
            offset += rest % array->shape[axis] * array->steps[axis];
        char text[32];
        (void)snprintf(text, sizeof text, "%.17g", npy_number(array, offset));
        tree_add(out, NODE_TEXT, count == 1 ? key : "", text);
    }
    if (count != 1) tree_close(out);
}

static void add_member(tree *out, const npz_archive *archive, const char *key)
{
    uint8_t room[MAX_MEMBER_BYTES];
    char text[TEXT_SIZE];
    npy_array array;
    problem cause;
    if (npz_member_bytes(archive, key) > sizeof room) {
        tree_add(out, NODE_UNREADABLE, key, TOO_LARGE);
    } else if (npz_read_member(archive, key, (allocator){lend_room, room}, &array, &cause)) {
        if (is_transient(cause.code)) *out->why = cause;
        tree_add(out, NODE_UNREADABLE, key, cause.detail);
    } else if (npy_holds_numbers(&array)) {
        const size_t count = array.needed_bytes / array.element_bytes;
        if (count <= MAX_ELEMENTS)
            add_numbers(out, key, &array, count);
        else
            tree_add(out, NODE_UNREADABLE, key, TOO_LARGE);
    } else if (npy_text(&array, text, sizeof text)) {
        tree_add(out, NODE_TEXT, key, text);
    } else {
        tree_add(out, NODE_UNREADABLE, key, "text that is not one short ASCII string");
    }
}

void tree_read_npz(tree *self, span content)
{
    npz_archive archive;
    problem cause;
    if (npz_open(content, &archive, &cause)) {
        problem_set(self->why, cause.code, "%s: %s", self->file, cause.detail);
        return;
    }
    tree_add(self, NODE_MAPPING, "", "");
    for (span rest = archive.directory, name; !self->why->code && npz_next_name(&rest, &name);) {
        const char *key = tree_copy(self, name);
        if (key) add_member(self, &archive, key);
    }
    tree_close(self);
}
