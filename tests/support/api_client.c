#include "tests/support/api_client.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

#define BOUNDARY "a-boundary-for-tests"

api_config default_api_config(void)
{
    return (api_config){.limits = {.max_pixels = 256000000,
                                   .max_batch_images = 256,
                                   .max_batch_corners = 2000000,
                                   .max_points = 100000,
                                   .max_json_bytes = 32 << 20,
                                   .max_calibration_bytes = 1 << 20,
                                   .max_dense_bytes = 512 << 20},
                        .map_cache_bytes = 16 << 20};
}

api_client api_client_open(api_config config, size_t budget_bytes)
{
    api_client client = {.memory = budget_create(budget_bytes)};
    config.memory = client.memory;
    const scheduler_config settings = {.workers = 2, .max_pixels = config.limits.max_pixels};
    if (!client.memory || api_create(&config, &client.service, &client.why) ||
        scheduler_create(&settings, &client.runner, &client.why))
        abort();
    return client;
}

size_t api_client_close(api_client *client)
{
    job_release(client->last);
    scheduler_destroy(client->runner);
    api_destroy(client->service);
    const size_t kept = budget_measure(client->memory).used;
    budget_destroy(client->memory);
    return kept;
}

int split_query(span query, api_parameter out[MOST_TEST_PARAMETERS])
{
    int count = 0;
    while (query.size && count < MOST_TEST_PARAMETERS) {
        span pair = text_take(&query, '&');
        const span name = text_take(&pair, '=');
        out[count++] = (api_parameter){name, pair};
    }
    return count;
}

status api_client_send(api_client *client, api_route route, span query, const char *content_type,
                       span body)
{
    api_parameter parameters[MOST_TEST_PARAMETERS];
    const api_request request = {route, parameters, split_query(query, parameters), content_type};
    problem *why = &client->why;
    *why = (problem){0};
    job_release(client->last);
    job *work = client->last = job_create(client->memory, why);
    if (!work || api_begin(client->service, &request, work, why) ||
        job_append_body(work, body, body.size, why))
        return why->code;
    return scheduler_run(client->runner, work, why);
}

status api_client_send_form(api_client *client, api_route route, const char *query,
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
