/* The first line is the Content-Type and the rest is the body. Parts must lie inside the body, and
 * a problem must be valid JSON, whatever it quotes. */
#include "api/api.h"
#include "core/text.h"
#include "formats/multipart.h"

#include <jansson.h>
#include <stdlib.h>

static status read_all(const char *content_type, span body, problem *why)
{
    multipart_reader reader;
    if (multipart_begin(&reader, content_type, why) || multipart_open(&reader, body, why))
        return why->code;
    while (!reader.finished) {
        form_part part;
        if (multipart_next(&reader, &part, why)) return why->code;
        if (part.content.data < body.data ||
            part.content.data + part.content.size > reader.rest.data)
            abort();
    }
    return STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    span body = {data, size};
    const span header = text_take(&body, '\n');
    char *content_type = strndup((const char *)header.data, header.size);
    problem why;
    if (is_multipart(content_type) && read_all(content_type, body, &why)) {
        char reply[API_PROBLEM_BYTES];
        json_t *parsed = json_loadb(reply, api_write_problem(&why, reply), 0, NULL);
        if (!parsed) abort();
        json_decref(parsed);
    }
    free(content_type);
    return 0;
}
