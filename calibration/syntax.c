/* Tells a file's syntax from its content, and has it read. */
#include "calibration/dialects.h"
#include "calibration/readers.h"
#include "codec/npz_reader.h"
#include "core/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>

/* OpenCV compresses a file whose name ends in .gz. */
static const char GZIP_START[] = "\x1F\x8B\x08";

static void unify_line_ends(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (text[0] == '\r' && text[1] == '\n') continue;
        *out++ = *text == '\r' ? '\n' : *text;
    }
    *out = '\0';
}

/* The file as a string that lasts as long as the tree. NULL on failure. */
static char *decode(tree *out, span content)
{
    const size_t capacity = 2 * content.size;
    char *text = tree_allocate(out, capacity + 1);
    if (!text) return NULL;
    const span plain = text_without_utf8_mark(content);
    size_t size = plain.size;
    if (text_is_utf16(content))
        size = text_from_utf16(content, text, capacity);
    else if (size)
        memcpy(text, plain.data, size);
    if (size == SIZE_MAX || memchr(text, '\0', size)) {
        problem_set(out->why, STATUS_BAD_REQUEST,
                    "%s is neither UTF-8 text, nor .npz, nor COLMAP's cameras.bin, nor a .npy "
                    "lookup map",
                    out->file);
        return NULL;
    }
    text[size] = '\0';
    unify_line_ends(text);
    return text;
}

/* The first line that is neither blank nor a comment, without its indentation. */
static const char *first_statement(const char *text)
{
    text += strspn(text, " \t\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\n");
    }
    return text;
}

/* Takes over `yaml`, which is NULL if memory ran out. */
static void read_converted(tree *out, char *yaml)
{
    if (yaml)
        tree_read_yaml(out, yaml);
    else
        calibration_lacks_memory(out->why);
    free(yaml);
}

static void read_mended(calibration *set, tree *out, char *text)
{
    const char *first = first_statement(text);
    if (!*first) {
        problem_set(out->why, STATUS_BAD_REQUEST, "%s is empty: it defines no camera", out->file);
    } else if (!first[strcspn(first, ":[{ \t\n")]) {
        problem_set(out->why, STATUS_BAD_REQUEST,
                    "%s holds only the word '%.64s'; send a file's contents, as curl does with -F "
                    "camera=@file, or name one with camera=NAME in the query string",
                    out->file, first);
    } else if (isdigit((uint8_t)*first) && first[strcspn(first, ":#\n")] != ':') {
        calibration_read_colmap(set, out->file, text, out->why);
    } else if (calibration_is_flat(text)) {
        read_converted(out, calibration_flat_as_yaml(text));
    } else if (!tree_read_json(out, text)) {
        tree_read_yaml(out, text);
    }
}

static void read_text(calibration *set, tree *out, span content)
{
    const char *text = decode(out, content);
    if (!text) return;
    const char *first = first_statement(text);
    const char *ost = calibration_find_ost(text, first);
    if (*first == '<') {
        tree_read_xml(out, first, text_is_utf16(content));
    } else if (ost) {
        read_converted(out, calibration_ost_as_yaml(ost));
    } else {
        size_t values = 0;
        char *mended = calibration_mend(text, &values);
        /* libyaml would take many times as long to reach the limit. */
        if (values > out->values_left)
            tree_refuse_excess(out, "values or levels of nesting");
        else if (mended)
            read_mended(set, out, mended);
        else
            calibration_lacks_memory(out->why);
        free(mended);
    }
}

status calibration_read(calibration *set, const char *file, span content, problem *why)
{
    /* A program that embeds us may have a locale with decimal commas, or other letter cases. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return calibration_lacks_memory(why);
    const locale_t callers = uselocale(plain);
    why->code = STATUS_OK;
    tree parsed;
    tree_start(&parsed, file, content.size, why);
    if (looks_like_npz(content))
        tree_read_npz(&parsed, content);
    else if (text_starts_with(content, GZIP_START))
        problem_set(why, STATUS_BAD_REQUEST,
                    "%s is compressed with gzip; send what gunzip makes of it", file);
    else if (calibration_is_colmap_binary(content))
        calibration_read_colmap_binary(set, file, content, why);
    else
        read_text(set, &parsed, content);
    for (const tree_node *top = parsed.documents.first_child; top && !why->code; top = top->next) {
        const scope document = scope_of_document(top, file, why);
        if (!node_is_null(top)) read_document(set, &document);
    }
    tree_free(&parsed);
    uselocale(callers);
    freelocale(plain);
    return calibration_show_example(why);
}
