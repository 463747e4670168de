/* A request's query string, checked and with its defaults filled in. */
#pragma once

#include "api/api.h"
#include "camera/camera_view.h"
#include "codec/decode.h"
#include "fitting/model_fit.h"
#include "formats/document.h"

enum {
    MAX_NAME_BYTES = 255
};

typedef struct parameters {
    options settings;
    bool ignore_exif;
    int timeout_ms;
    document_format format;

    char camera[MAX_NAME_BYTES + 1], camera_id[MAX_NAME_BYTES + 1]; /* or empty */
    rig_side view;
    bool undistort_points;

    image_format picture_format;
    bool color, draw;

    model_kind model;
    double inlier_px, band_px;
} parameters;

status parameters_read(parameters *out, const api_request *source, problem *why);

/* As the query and the replies spell them. Each list is in its enum's order, and ends with NULL. */
extern const char *const detector_names[], *const descriptor_names[], *const model_names[];

/* The index of `text` in such a list, in any letter case, or -1. */
int find_choice(const char *const *choices, span text);
