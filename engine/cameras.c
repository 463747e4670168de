#include "engine/cameras.h"

#include "camera/camera_files.h"
#include "codec/decode.h"
#include "core/text.h"
#include "engine/warnings.h"

#include <stdio.h>

struct held_view {
    struct held_view *next;
    const camera_view *view;
};

status refuse_many_calibrations(problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "there are more than %d calibration files or maps for one camera; send only "
                       "those that it needs",
                       MAX_CALIBRATION_FILES);
}

static status add_file(camera_choice *out, const call_input *input, const char *name, problem *why)
{
    if (input->kind != INPUT_FILE) {
        refuse_input_kind("a calibration file or a lookup map", why);
        return blame_part(why, name);
    }
    if (is_url_encoded(input->file))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the calibration is URL-encoded; send the file's bytes, as curl does "
                           "with -F %s=@FILE",
                           name);
    const int index = out->wanted.file_count;
    if (index == MAX_CALIBRATION_FILES) return refuse_many_calibrations(why);
    const bool is_named = input->filename.size;
    if (is_named) snprintf(out->names[index], FILE_NAME_BYTES, "%.*s", QUOTED(input->filename));
    out->files[index] = (calibration_file){is_named ? out->names[index] : NULL, input->file};
    out->wanted.file_count++;
    return STATUS_OK;
}

static const char *option_needing_camera(const options *settings)
{
    if (settings->camera_id[0]) return "camera_id";
    if (settings->view != RIG_NEITHER) return "view";
    return settings->undistort_points ? "undistort=points" : NULL;
}

static status choose_among(const struct call *call, const call_input *inputs, int count,
                           const char *name, camera_choice *out, problem *why)
{
    const options *settings = &call->settings;
    out->wanted = (camera_query){
        .files = out->files,
        .name = settings->camera[0] ? settings->camera : NULL,
        .camera_id = settings->camera_id[0] ? settings->camera_id : NULL,
        .side = settings->view,
        .points_only = settings->undistort_points,
    };
    for (int i = 0; i < count; i++)
        if (text_is(inputs[i].name, name) && add_file(out, &inputs[i], name, why)) return why->code;

    if (out->wanted.name && out->wanted.file_count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "both camera=NAME and a '%s' part give a calibration; use one of them",
                           name);
    const char *orphan = option_needing_camera(settings);
    if (orphan && !has_camera(&out->wanted))
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s needs a calibration; send a 'camera' part, or name one with camera=NAME", orphan);
    const named_limit most = {call->engine->settings.max_calibration_bytes,
                              "--max-calibration-bytes"};
    return camera_files_check(&out->wanted, most, why);
}

status choose_camera(const struct call *call, const char *name, camera_choice *out, problem *why)
{
    return choose_among(call, call->inputs, call->input_count, name, out, why);
}

status choose_own_camera(const struct call *call, const call_input *input, camera_choice *out,
                         problem *why)
{
    return choose_among(call, input, 1, "camera", out, why);
}

/* What `more` bytes of views would take from the jobs' budget, past the cache's own share. */
static size_t added_overdraft(const struct call *call, size_t more)
{
    const size_t share = call->engine->settings.map_cache_memory;
    return max_size(call->view_bytes + more, share) - max_size(call->view_bytes, share);
}

status call_check_map_size(const struct call *call, int width, int height, problem *why)
{
    const size_t overdraft = added_overdraft(call, camera_map_least_bytes(width, height));
    return overdraft ? job_check_size(call->job, overdraft, why) : STATUS_OK;
}

/* Takes over the hold on `view`. The images of a batch mostly share theirs, which counts once. */
static status remember_view(struct call *call, const camera_view *view, problem *why)
{
    struct held_view *held = call->views;
    while (held && held->view != view)
        held = held->next;
    struct held_view *added = held ? NULL : job_alloc(call->job, sizeof *added, why);
    if (!added) {
        camera_view_release(view);
        return held ? STATUS_OK : why->code;
    }
    *added = (struct held_view){call->views, view};
    call->views = added;
    job_charge(call->job, added_overdraft(call, camera_view_bytes(view)));
    call->view_bytes += camera_view_bytes(view);
    return STATUS_OK;
}

status call_hold_view(struct call *call, const camera_query *wanted, const camera_view **out,
                      problem *why)
{
    if (call->on_worker) {
        if (camera_cache_get(call->engine->cameras, wanted, out, why)) return why->code;
    } else {
        *out = camera_cache_find(call->engine->cameras, wanted);
        if (!*out) return call_needs_worker(call, why);
    }
    return remember_view(call, *out, why);
}

void call_release_views(struct call *call)
{
    for (const struct held_view *held = call->views; held; held = held->next)
        camera_view_release(held->view);
}

status warn_of_assumed_lens(const struct call *call, warning **list, problem *why)
{
    return call_warn(call, list, WARNING_AMBIGUOUS_LENS, NULL, why,
                     "the calibration has four distortion terms and names no model, so they are "
                     "read as k1 k2 p1 p2; add distortion_model: fisheye if they come from "
                     "cv2.fisheye, and otherwise distortion_model: radtan");
}

static const struct {
    const char *name;
    bool has_xi, has_alpha, has_beta;
} MODELS[] = {
    [LENS_RADIAL_TANGENTIAL] = {.name = "pinhole"},
    [LENS_FISHEYE] = {.name = "fisheye"},
    [LENS_OMNI] = {"omni", .has_xi = true},
    [LENS_EXTENDED_UNIFIED] = {"eucm", .has_alpha = true, .has_beta = true},
    [LENS_DOUBLE_SPHERE] = {"ds", .has_xi = true, .has_alpha = true},
};

static status read_camera(struct call *call, problem *why)
{
    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why)) return why->code;
    if (!has_camera(&choice.wanted))
        return problem_set(why, STATUS_BAD_REQUEST, "there is no calibration; send %s",
                           call_usage(CALL_CAMERA));
    camera chosen;
    if (camera_cache_read_camera(call->engine->cameras, &choice.wanted, &chosen, why))
        return why->code;

    const pinhole *sensor = &chosen.lens.sensor;
    const lens_kind kind = chosen.lens.kind;
    camera_result *out = &call->result.camera;
    *out = (camera_result){
        .model = MODELS[kind].name,
        .width = chosen.width,
        .height = chosen.height,
        .matrix = {{sensor->fx, sensor->skew, sensor->cx}, {0, sensor->fy, sensor->cy}, {0, 0, 1}},
        .distortion_count = lens_term_count(kind),
        .xi = MODELS[kind].has_xi ? chosen.lens.xi : NAN,
        .alpha = MODELS[kind].has_alpha ? chosen.lens.alpha : NAN,
        .beta = MODELS[kind].has_beta ? chosen.lens.beta : NAN,
    };
    memcpy(out->name, chosen.name, sizeof out->name);
    memcpy(out->distortion, chosen.lens.terms, sizeof out->distortion);
    return chosen.is_lens_assumed ? warn_of_assumed_lens(call, &call->warnings, why) : STATUS_OK;
}

static const input_rules taken = {
    {{"camera", .repeats = true}},
    "a calibration as the body or as 'camera' parts, or name one with camera=NAME",
};

const call_type CAMERA_CALL = {"/v1/camera", &taken, true, read_camera, NULL};
