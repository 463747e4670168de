#include "tests/support/api_client.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

#define BOUNDARY "a-boundary-for-tests"

engine_settings test_engine_settings(void)
{
    engine_settings settings = engine_default_settings();
    settings.backend = BACKEND_CPU;
    settings.threads = 2;
    settings.map_cache_memory = 16 << 20;
    return settings;
}

void api_client_open(api_client *client, engine_settings settings, size_t budget_bytes)
{
    *client = (api_client){0};
    struct engine *engine = &client->engine;
    if (engine_open(engine, &settings, NULL, &client->why)) abort();
    budget_destroy(engine->memory);
    engine->memory = budget_create((named_limit){budget_bytes, "the test's budget"});
    engine->map_memory.lender = engine->memory;
    if (!engine->memory) abort();
}

size_t api_client_close(api_client *client)
{
    job_release(client->last);
    scheduler_settle(client->engine.scheduler);
    camera_cache_trim(client->engine.cameras);
    const size_t kept = budget_measure(client->engine.memory).used;
    if (!engine_close(&client->engine)) abort();
    return kept;
}

int split_query(span query, option_text out[MOST_TEST_PARAMETERS])
{
    int count = 0;
    while (query.size && count < MOST_TEST_PARAMETERS) {
        span pair = text_take(&query, '&');
        const span name = text_take(&pair, '=');
        out[count++] = (option_text){name, pair};
    }
    return count;
}

status api_client_send(api_client *client, call_kind route, span query, const char *content_type,
                       span body)
{
    option_text parameters[MOST_TEST_PARAMETERS];
    const api_request request = {route, parameters, split_query(query, parameters), content_type};
    problem *why = &client->why;
    *why = (problem){0};
    job_release(client->last);
    struct job *job = client->last = job_create(client->engine.memory, why);
    if (!job || api_begin(&client->engine, &request, job, why) ||
        job_append_body(job, body, body.size, why) ||
        scheduler_run(client->engine.scheduler, job, why))
        return why->code;
    client->reply = api_reply_of(job).body;
    return STATUS_OK;
}

status api_client_send_form(api_client *client, call_kind route, const char *query,
                            const sent_part *parts)
{
    char *body = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&body, &size);
    for (const sent_part *part = parts; part->name; part++) {
        fprintf(stream, "--" BOUNDARY "\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n",
                part->name);
        fwrite(part->content.data, 1, part->content.size, stream);
        fputs("\r\n", stream);
    }
    fputs("--" BOUNDARY "--\r\n", stream);
    fclose(stream);
    const status result =
        api_client_send(client, route, span_of(query), "multipart/form-data; boundary=" BOUNDARY,
                        (span){(const uint8_t *)body, size});
    free(body);
    return result;
}
