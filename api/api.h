/* What requests mean: parameters and parts in, tasks out, and the bodies of replies.
 * It knows no sockets. After api_create(), everything here is safe from any thread. */
#pragma once

#include "camera/camera_cache.h"
#include "scheduler/job.h"

typedef struct api api;

/* The routes that make jobs. Each is POST /v1/<name>. */
typedef enum api_route {
    ROUTE_FEATURES,
    ROUTE_BATCH,
    ROUTE_IMAGE,
    ROUTE_DENSE,
    ROUTE_MATCH,
    ROUTE_STEREO,
    ROUTE_CAMERA,
    API_ROUTE_COUNT
} api_route;

const char *api_route_path(api_route route);

/* A refusal names the flag: each field's is its name with dashes, as in --max-pixels. */
typedef struct api_limits {
    size_t max_pixels; /* of an image or mask, after upsampling */
    size_t max_batch_images;
    size_t max_batch_corners; /* images times max_corners */
    size_t max_points;        /* also of stored features */
    size_t max_json_bytes;
    size_t max_calibration_bytes; /* of a text calibration */
    size_t max_dense_bytes;
} api_limits;

typedef struct api_config {
    api_limits limits;
    const char *camera_folder; /* or NULL */
    size_t map_cache_bytes;    /* set aside from --host-memory, outside the jobs' budget */
    budget *memory;            /* the jobs' budget, which lends what maps in use need beyond that */
} api_config;

/* Percent-decoded, and not terminated. A parameter with no `=` has an empty value. */
typedef struct api_parameter {
    span name, value;
} api_parameter;

typedef struct api_request {
    api_route route;
    const api_parameter *parameters;
    int parameter_count;
    const char *content_type; /* or NULL */
} api_request;

status api_create(const api_config *config, api **out, problem *why);

/* Call it after the last job is freed. Accepts NULL. */
void api_destroy(api *self);

/* Checks all that can be known before the body arrives, and sets the steps, context and timeout
 * of `work`. It is quick, and keeps no pointer into `source`. */
status api_begin(api *self, const api_request *source, job *work, problem *why);

/* Calls `visit` with each name that `camera=` accepts, in order. */
void api_list_cameras(api *self, void (*visit)(void *context, const char *name), void *context);

camera_cache_counts api_count_cameras(api *self);

enum {
    API_PROBLEM_BYTES = 4096
};

int api_http_status(status code);

/* Writes an application/problem+json body and returns its size. It cannot fail. */
size_t api_write_problem(const problem *why, char out[API_PROBLEM_BYTES]);

typedef struct api_page {
    const char *content_type;
    span body; /* static */
} api_page;

/* Finds an embedded file by its path: /openapi.yaml, / and whatever that loads. */
bool api_find_page(const char *path, api_page *out);
