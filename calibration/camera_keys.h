/* One camera, from its keys under any of their usual names. Failures go where scope_fail() puts
 * them. */
#pragma once

#include "calibration/fields.h"

enum {
    MAX_CAMERA_SCOPES = 16
};

/* Where a camera's keys may stand: its own scope and the groups in that, such as VINS's
 * projection_parameters, and then the scopes that it shares with other cameras. */
typedef struct camera_keys {
    scope scopes[MAX_CAMERA_SCOPES];
    int own_count, count;
} camera_keys;

camera_keys camera_keys_in(const scope *from);

/* Searches the camera's own scopes. `accepts` may be NULL. */
const tree_node *camera_key(const camera_keys *keys, const char *names, node_test *accepts);

/* Whether the scope itself, or else a group in it, has a camera matrix or a focal length. */
bool has_sensor_key(const scope *from);
bool has_grouped_sensor_key(const scope *from);

/* All but its name and its pose. */
camera read_camera(const scope *from);

/* These fill parts of `found`. A size needs the sensor first. */
void read_lens(const camera_keys *keys, camera *found);
void read_size(const camera_keys *keys, camera *found);

/* A width and a height under one key, in that order. */
void read_sides(const scope *from, const tree_node *value, int *width, int *height);

/* What a file says of the lens model, apart from its numbers. */
typedef struct stated_model {
    lens_kind kind;
    const tree_node *key; /* that decides the kind, or NULL */
    bool is_named;        /* perhaps only as a pinhole, which leaves the distortion open */
    bool is_undistorted;
} stated_model;

/* The numbers beside a model's name, which tell whether a word can be about the model. */
typedef struct model_context {
    const char *strict_names; /* any word under these must be a model */
    bool is_open;             /* the numbers would fit models that are not read */
    bool has_terms;
    bool has_distortion; /* terms that may be other than 0 */
    bool lists_four_terms;
    bool needs_five_terms; /* which rules the wide lenses out */
} model_context;

stated_model read_model(const camera_keys *keys, const model_context *context);
