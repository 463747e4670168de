#include "server/cors.h"

#include "core/text.h"

#include <ctype.h>

static void drop_default_port(char *origin, const char *scheme, const char *port)
{
    char *colon = strrchr(origin, ':');
    if (text_starts_with(span_of(origin), scheme) && !strcmp(colon, port)) *colon = '\0';
}

/* People copy an origin from the address bar, where it may have capitals and a final slash. */
static bool spell_as_browser(span typed, char out[MAX_ORIGIN_BYTES])
{
    if (typed.size && typed.data[typed.size - 1] == '/') typed.size--;
    if (typed.size >= MAX_ORIGIN_BYTES) return false;
    for (size_t i = 0; i < typed.size; i++)
        out[i] = (char)tolower(typed.data[i]);
    out[typed.size] = '\0';
    if (!strcmp(out, "*") || !strcmp(out, "null")) return true;

    const size_t scheme = strspn(out, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
    if (!scheme || !text_starts_with(span_of(out + scheme), "://")) return false;
    const char *host = out + scheme + strlen("://");
    if (!*host || host[strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-._:[]")]) return false;
    drop_default_port(out, "http://", ":80");
    drop_default_port(out, "https://", ":443");
    return true;
}

status origins_read(origin_list *out, const char *text, problem *why)
{
    out->count = 0;
    for (span rest = span_of(text ? text : ""); rest.size;) {
        const span typed = text_take(&rest, ',');
        if (out->count == MAX_ORIGINS)
            return problem_set(why, STATUS_BAD_REQUEST, "--cors-origin takes at most %d origins",
                               MAX_ORIGINS);
        if (!spell_as_browser(typed, out->origins[out->count++]))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "--cors-origin has '%.*s', but takes * or origins with no path, "
                               "between commas, as in https://example.com,http://localhost:3000",
                               QUOTED(typed));
    }
    return STATUS_OK;
}

const char *origins_match(const origin_list *self, const char *origin)
{
    for (int i = 0; origin && i < self->count; i++)
        if (!strcmp(self->origins[i], "*") || !strcmp(self->origins[i], origin))
            return self->origins[i];
    return NULL;
}
