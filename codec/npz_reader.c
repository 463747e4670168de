#include "codec/npz_reader.h"

#include "codec/zip.h"
#include "core/text.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    MAX_DIRECTORY_BYTES = 64 << 10, /* about a thousand members */
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8
};

bool looks_like_npz(span content)
{
    return text_starts_with(content, "PK\x03\x04");
}

static status refuse_damaged(problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the npz file is damaged or cut off; send a whole reply of format=npz, or "
                       "what numpy.savez wrote");
}

/* False if the record would pass the end, or has another signature. */
static bool read_record(span bytes, uint32_t signature, void *record, size_t size)
{
    if (bytes.size < size || memcmp(bytes.data, &signature, sizeof signature) != 0) return false;
    memcpy(record, bytes.data, size);
    return true;
}

status npz_open(span content, npz_archive *out, problem *why)
{
    /* A comment, or a line end that a shell added, may follow the last record. */
    end_record end = {0};
    for (size_t tail = sizeof end; tail <= min_size(content.size, sizeof end + UINT16_MAX); tail++)
        if (read_record(span_after(content, content.size - tail), END_SIGNATURE, &end, sizeof end))
            break;
    *out = (npz_archive){content, span_after(content, end.directory_offset)};
    if (!end.signature || end.directory_size > out->directory.size) return refuse_damaged(why);
    out->directory.size = end.directory_size;
    if (end.directory_size <= MAX_DIRECTORY_BYTES) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the npz file has far more members than it can need");
}

static bool next_array(span *rest, central_record *out, span *name)
{
    const size_t suffix = strlen(".npy");
    while (read_record(*rest, CENTRAL_SIGNATURE, out, sizeof *out)) {
        *rest = span_after(*rest, sizeof *out);
        const span path = {rest->data, min_size(out->file.name_size, rest->size)};
        *rest = span_after(*rest, path.size + out->file.extra_size + out->comment_size);
        *name = (span){path.data, path.size - min_size(path.size, suffix)};
        if (text_is(span_after(path, name->size), ".npy")) return true;
    }
    return false;
}

bool npz_next_name(span *rest, span *name)
{
    central_record member;
    return next_array(rest, &member, name);
}

static bool find_member(const npz_archive *archive, const char *name, central_record *out)
{
    for (span rest = archive->directory, found; next_array(&rest, out, &found);)
        if (text_is(found, name)) return true;
    return false;
}

size_t npz_member_bytes(const npz_archive *archive, const char *name)
{
    central_record member;
    return find_member(archive, name, &member) ? member.file.size : 0;
}

static status expand(span *bytes, uint32_t size, allocator memory, problem *why)
{
    uint8_t *room = allocate_from(memory, size, why);
    if (!room) return why->code;
    z_stream stream = {
        .next_in = bytes->data, .avail_in = (uInt)bytes->size, .next_out = room, .avail_out = size};
    int result = inflateInit2(&stream, -MAX_WBITS);
    if (result == Z_OK) result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return problem_set(why, STATUS_OVERLOADED, "there is no memory to read the npz; try again");
    *bytes = (span){room, stream.total_out};
    return result == Z_STREAM_END ? STATUS_OK : refuse_damaged(why);
}

status npz_read_member(const npz_archive *archive, const char *name, allocator memory,
                       npy_array *out, problem *why)
{
    central_record member;
    local_record local;
    if (!find_member(archive, name, &member)) return refuse_damaged(why);
    span bytes = span_after(archive->content, member.offset);
    if (!read_record(bytes, LOCAL_SIGNATURE, &local, sizeof local)) return refuse_damaged(why);
    bytes = span_after(bytes, sizeof local + local.file.name_size + local.file.extra_size);
    /* No deflater needs more, and endless empty blocks would take time and yield nothing. */
    const size_t most_needed = 2 * (size_t)member.file.size + 1024;
    bytes.size = min_size(bytes.size, min_size(member.file.compressed_size, most_needed));

    if (member.file.method != METHOD_STORED && member.file.method != METHOD_DEFLATED)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the npz file is compressed by another method than deflate; save it "
                           "with numpy.savez or savez_compressed");
    if (member.file.method == METHOD_DEFLATED && expand(&bytes, member.file.size, memory, why))
        return why->code;
    if (bytes.size != member.file.size || crc32(0, bytes.data, (uInt)bytes.size) != member.file.crc)
        return refuse_damaged(why);
    problem cause;
    if (npy_read(bytes, out, &cause) == STATUS_OK) return STATUS_OK;
    return problem_set(why, cause.code, "'%s': %.400s", name, cause.detail);
}
