/* Requests that go straight to api/ and the engine, on the CPU back end and with no socket. */
#pragma once

#include "api/api.h"

typedef struct api_client {
    struct engine engine;
    struct job *last; /* holds `reply` */
    span reply;
    problem why;
} api_client;

/* The documented limits, with two workers. */
engine_settings test_engine_settings(void);

/* The jobs' budget may be far smaller than an engine would start with. Aborts if it cannot. */
void api_client_open(api_client *client, engine_settings settings, size_t budget_bytes);

/* Returns how many bytes of the budget were never given back. */
size_t api_client_close(api_client *client);

enum {
    MOST_TEST_PARAMETERS = 64
};

/* Splits at & and =, without percent-decoding, and returns the count. */
int split_query(span query, option_text out[MOST_TEST_PARAMETERS]);

status api_client_send(api_client *client, call_kind route, span query, const char *content_type,
                       span body);

typedef struct sent_part {
    const char *name; /* NULL ends a list */
    span content;
} sent_part;

status api_client_send_form(api_client *client, call_kind route, const char *query,
                            const sent_part *parts);
