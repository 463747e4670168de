#include "formats/multipart.h"

#include "core/text.h"

enum {
    LINE_END = 2, /* "\r\n" */
    MAX_PART_HEADER_BYTES = 16384
};

/* Takes one value of a header's parameter, quoted or not, and the semicolon after it. */
static span take_value(span *rest)
{
    *rest = text_trimmed(*rest);
    if (!text_starts_with(*rest, "\"")) return text_take(rest, ';');
    size_t end = 1;
    while (end < rest->size && rest->data[end] != '"')
        end += rest->data[end] == '\\' && end + 1 < rest->size ? 2 : 1;
    const span value = {rest->data + 1, end - 1};
    *rest = span_after(*rest, end);
    text_take(rest, ';');
    return value;
}

/* Finds `name` in `kind; name=value; ...`. It is empty if it is absent. */
static span header_parameter(span header, const char *name)
{
    text_take(&header, ';');
    while (header.size) {
        const span key = text_take(&header, '=');
        const span value = take_value(&header);
        if (text_is_like(key, name)) return value;
    }
    return header;
}

bool is_multipart(const char *content_type)
{
    if (!content_type) return false;
    span header = span_of(content_type);
    return text_is_like(text_take(&header, ';'), "multipart/form-data");
}

/* Steps over what ends a boundary's line. Anything else there makes it content, not a boundary. */
static bool leave_boundary(multipart_reader *reader, span after)
{
    reader->finished = text_starts_with(after, "--");
    while (text_starts_with(after, " ") || text_starts_with(after, "\t"))
        after = span_after(after, 1);
    if (!reader->finished && !text_starts_with(after, "\r\n")) return false;
    reader->rest = after; /* the line end stays, so that a part with no headers needs no case */
    return true;
}

/* Moves past the next boundary, and gives what lay before it. */
static bool take_until_boundary(multipart_reader *reader, span *before)
{
    const uint8_t *start = reader->rest.data;
    for (span search = reader->rest; search.size;) {
        const uint8_t *found =
            memmem(search.data, search.size, reader->delimiter, reader->delimiter_size);
        if (!found) break;
        search = span_after(search, (size_t)(found - search.data) + reader->delimiter_size);
        *before = (span){start, (size_t)(found - start)};
        if (leave_boundary(reader, search)) return true;
    }
    return false;
}

status multipart_begin(multipart_reader *reader, const char *content_type, problem *why)
{
    const span boundary = header_parameter(span_of(content_type), "boundary");
    if (boundary.size == 0 || boundary.size > MAX_BOUNDARY_BYTES)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the multipart Content-Type needs a boundary of 1 to %d characters; let "
                           "your HTTP library set that header, as curl -F does",
                           MAX_BOUNDARY_BYTES);
    *reader = (multipart_reader){.delimiter = "\r\n--"};
    reader->delimiter_size = strlen(reader->delimiter) + boundary.size;
    memcpy(reader->delimiter + strlen(reader->delimiter), boundary.data, boundary.size);
    return STATUS_OK;
}

status multipart_open(multipart_reader *reader, span body, problem *why)
{
    reader->rest = body;
    /* The first boundary needs no line end before it. */
    const size_t opening = reader->delimiter_size - LINE_END;
    if (text_starts_with(body, reader->delimiter + LINE_END) &&
        leave_boundary(reader, span_after(body, opening)))
        return STATUS_OK;
    span preamble;
    if (take_until_boundary(reader, &preamble)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the multipart body has no line with its boundary '%s'; use the boundary "
                       "that Content-Type names, and end its line with CR LF",
                       reader->delimiter + LINE_END);
}

static void read_part_headers(span headers, form_part *out)
{
    while (headers.size) {
        span line = text_take(&headers, '\n');
        if (!text_is_like(text_take(&line, ':'), "Content-Disposition")) continue;
        out->name = header_parameter(line, "name");
        out->filename = header_parameter(line, "filename");
    }
}

status multipart_next(multipart_reader *reader, form_part *out, problem *why)
{
    *out = (form_part){span_of(""), span_of(""), span_of("")};
    span whole;
    if (!take_until_boundary(reader, &whole))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the multipart body ends before its closing boundary; send it whole");
    /* An empty part may share its blank line with the next boundary's line end. */
    const size_t searched = min_size(whole.size + LINE_END, MAX_PART_HEADER_BYTES);
    const uint8_t *gap = memmem(whole.data, searched, "\r\n\r\n", 4);
    if (gap) {
        const span headers = {whole.data, (size_t)(gap - whole.data)};
        read_part_headers(headers, out);
        out->content = span_after(whole, headers.size + 4);
    }
    if (out->name.size) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "a multipart part has no name; begin each with a header such as "
                       "'Content-Disposition: form-data; name=\"image\"' and a blank line");
}
