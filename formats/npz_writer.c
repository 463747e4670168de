/* Documents as npz: an uncompressed zip archive with a .npy file for each member. */
#include "codec/zip.h"
#include "formats/digits.h"
#include "formats/document_writer.h"
#include "formats/npy.h"

#include <zlib.h>

enum {
    ZIP_VERSION = 20,
    ZIP64_VERSION = 45,
    ZIP64_TAG = 1,
    ZIP_FIRST_DAY = 1 << 5 | 1 /* 1 January 1980: a reply never depends on the time */
};

static const char *const numpy_types[] = {
    [ELEMENT_DECIMAL] = "<f4", [ELEMENT_SIGNIFICANT] = "<f4", [ELEMENT_REAL] = "<f8",
    [ELEMENT_INT32] = "<i4",   [ELEMENT_LEVEL] = "<u2",       [ELEMENT_SIZE] = "<f4",
    [ELEMENT_FLAG] = "|b1",    [ELEMENT_BYTE] = "|u1",        [ELEMENT_LOSS] = "<U12",
};
_Static_assert(LOSS_NAME_CHARS == 12, "as in its type");

/* Extends the path by a member's name, or by its place in a list, and returns the path's end. */
static char *extend_path(document *doc, const char *name)
{
    const struct document_level *level = &doc->levels[doc->depth];
    char *at = doc->path + level->path_size;
    return name ? put_text(at, name) : put_integer(at, level->members);
}

static void open_level(document *doc, const char *name, bool is_list)
{
    (void)is_list;
    if (doc->depth == 0) return;
    doc->levels[doc->depth + 1].path_size =
        (size_t)(put_text(extend_path(doc, name), "/") - doc->path);
}

/* Leaves room for a file's record, and returns where its .npy header goes. */
static char *begin_file(document *doc, const char *name)
{
    const char *end = put_text(extend_path(doc, name), ".npy");
    return mempcpy(doc->at + sizeof(local_record), doc->path, (size_t)(end - doc->path));
}

static void end_file(document *doc, const char *content, char *end)
{
    const uint32_t size = (uint32_t)(end - content);
    const local_record record = {
        LOCAL_SIGNATURE,
        {.version_needed = ZIP_VERSION,
         .date = ZIP_FIRST_DAY,
         .crc = (uint32_t)crc32(0, (const Bytef *)content, size),
         .compressed_size = size,
         .size = size,
         .name_size = (uint16_t)((size_t)(content - doc->at) - sizeof record)},
    };
    memcpy(doc->at, &record, sizeof record);
    doc->at = end;
}

/* Returns where the next file begins. */
static const char *list_file(document *doc, const char *file)
{
    local_record local;
    memcpy(&local, file, sizeof local);
    const zip64_offset far = {ZIP64_TAG, sizeof far.offset, (uint64_t)(file - doc->start)};
    central_record central = {.signature = CENTRAL_SIGNATURE,
                              .version_made = ZIP_VERSION,
                              .file = local.file,
                              .offset = (uint32_t)min_size(far.offset, UINT32_MAX)};
    central.file.extra_size = central.offset == UINT32_MAX ? sizeof far : 0;
    doc->at = mempcpy(doc->at, &central, sizeof central);
    doc->at = mempcpy(doc->at, file + sizeof local, local.file.name_size);
    doc->at = mempcpy(doc->at, &far, central.file.extra_size);
    return file + sizeof local + local.file.name_size + local.file.size;
}

static void write_directory(document *doc)
{
    const char *directory = doc->at;
    size_t files = 0;
    for (const char *at = doc->start; at < directory; files++)
        at = list_file(doc, at);
    const size_t size = (size_t)(doc->at - directory), offset = (size_t)(directory - doc->start);
    const zip64_end wide = {
        .signature = ZIP64_END_SIGNATURE,
        .rest_size = offsetof(zip64_end, locator) - offsetof(zip64_end, version_made),
        .version_made = ZIP64_VERSION,
        .version_needed = ZIP64_VERSION,
        .files_on_disk = files,
        .files = files,
        .directory_size = size,
        .directory_offset = offset,
        .locator = {ZIP64_LOCATOR_SIGNATURE, .offset = offset + size, .disks = 1}};
    if (files > UINT16_MAX || offset + size >= UINT32_MAX)
        doc->at = mempcpy(doc->at, &wide, sizeof wide);
    const end_record end = {.signature = END_SIGNATURE,
                            .files_on_disk = (uint16_t)min_size(files, UINT16_MAX),
                            .files = (uint16_t)min_size(files, UINT16_MAX),
                            .directory_size = (uint32_t)min_size(size, UINT32_MAX),
                            .directory_offset = (uint32_t)min_size(offset, UINT32_MAX)};
    doc->at = mempcpy(doc->at, &end, sizeof end);
}

static void close_level(document *doc)
{
    if (doc->depth == 1) write_directory(doc);
}

static inline char *gather_rows(char *at, table values, size_t size)
{
    for (size_t row = 0; row < (size_t)values.rows; row++)
        at = mempcpy(at, (const char *)values.first + row * values.stride, size);
    return at;
}

static char *widen_rows(char *at, table values)
{
    const uint8_t *row = values.first;
    for (int left = values.rows; left; left--, row += values.stride)
        at = values.kind == ELEMENT_LEVEL
                 ? mempcpy(at, &(uint16_t){*row}, sizeof(uint16_t))
                 : mempcpy(at, &(float){unpack_size(*(const uint16_t *)row)}, sizeof(float));
    return at;
}

static char *spell_losses(char *at, table values)
{
    const uint8_t *row = values.first;
    for (int left = values.rows; left; left--, row += values.stride) {
        uint32_t letters[LOSS_NAME_CHARS] = {0};
        const char *name = loss_name(*row);
        for (int i = 0; name && name[i]; i++)
            letters[i] = (uint8_t)name[i];
        at = mempcpy(at, letters, sizeof letters);
    }
    return at;
}

/* The usual sizes are spelled out, so that a row takes one move and no call. */
static char *pack_rows(char *at, const table *values)
{
    if (values->kind == ELEMENT_LOSS) return spell_losses(at, *values);
    if (values->kind == ELEMENT_LEVEL || values->kind == ELEMENT_SIZE)
        return widen_rows(at, *values);
    const size_t size = packed_row_bytes(values);
    if (size == values->stride) return mempcpy(at, values->first, size * (size_t)values->rows);
    if (size == 4) return gather_rows(at, *values, 4);
    return size == 8 ? gather_rows(at, *values, 8) : gather_rows(at, *values, size);
}

static void write_elements(document *doc, const char *name, const table *values, int dimensions)
{
    char *content = begin_file(doc, name);
    npy_write_header(content, numpy_types[values->kind], (int[]){values->rows, values->width},
                     dimensions);
    end_file(doc, content, pack_rows(content + NPY_HEADER_BYTES, values));
}

static void write_array(document *doc, const char *name, const table *values)
{
    write_elements(doc, name, values, values->width ? 2 : 1);
}

static void write_scalar(document *doc, const char *name, element_kind kind, const void *value)
{
    write_elements(doc, name, &(table){.kind = kind, .first = value, .rows = 1}, 0);
}

static void write_text(document *doc, const char *name, const char *text)
{
    char *content = begin_file(doc, name);
    char *at = content + NPY_HEADER_BYTES;
    int length = 0;
    for (; *text; length++)
        at = put_word(at, take_code_point(&text), sizeof(uint32_t));
    char type[sizeof "<U" + INTEGER_CHARS + DIGITS_SLACK];
    *put_integer(put_text(type, "<U"), length) = '\0';
    npy_write_header(content, type, NULL, 0);
    end_file(doc, content, at);
}

static void write_nothing(document *doc, const char *name)
{
    (void)doc;
    (void)name;
}

const document_writer npz_writer = {
    .media_type = "application/x-npz",
    .open = open_level,
    .close = close_level,
    .array = write_array,
    .scalar = write_scalar,
    .text = write_text,
    .null = write_nothing,
    /* The document itself counts as a member, whose room holds the closing records. */
    .member_bound = sizeof(local_record) + sizeof(central_record) + sizeof(zip64_offset) +
                    2 * (size_t)MAX_MEMBER_PATH + NPY_HEADER_BYTES + sizeof(double),
    .row_bound = packed_row_bytes,
};
