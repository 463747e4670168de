#include "api/calibration_parts.h"

#include "camera/camera_files.h"
#include "core/text.h"

#include <stdio.h>

status refuse_many_calibrations(problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "there are more than %d calibration files or maps for one camera; send only "
                       "those that it needs",
                       MAX_CALIBRATION_FILES);
}

static status add_file(camera_choice *out, const form_part *part, problem *why)
{
    const int index = out->wanted.file_count;
    if (index == MAX_CALIBRATION_FILES) return refuse_many_calibrations(why);
    snprintf(out->names[index], FILE_NAME_BYTES, "%.*s", QUOTED(part->filename));
    out->files[index] =
        (calibration_file){part->filename.size ? out->names[index] : NULL, part->content};
    out->wanted.file_count++;
    return STATUS_OK;
}

static const char *parameter_needing_camera(const parameters *values)
{
    if (values->camera_id[0]) return "camera_id";
    if (values->view != RIG_NEITHER) return "view";
    return values->undistort_points ? "undistort=points" : NULL;
}

status choose_camera(const request *self, const form *parts, const char *part_name,
                     camera_choice *out, problem *why)
{
    const parameters *values = &self->values;
    out->wanted = (camera_query){
        .files = out->files,
        .name = values->camera[0] ? values->camera : NULL,
        .camera_id = values->camera_id[0] ? values->camera_id : NULL,
        .side = values->view,
        .points_only = values->undistort_points,
    };
    for (int i = 0; i < parts->count; i++)
        if (text_is(parts->parts[i].name, part_name) && add_file(out, &parts->parts[i], why))
            return why->code;

    if (out->wanted.name && out->wanted.file_count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "both camera=NAME and a '%s' part give a calibration; use one of them",
                           part_name);
    const char *orphan = parameter_needing_camera(values);
    if (orphan && !has_camera(&out->wanted))
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s needs a calibration; send a 'camera' part, or name one with camera=NAME", orphan);
    const named_limit max_text = {self->service->limits.max_calibration_bytes,
                                  "--max-calibration-bytes"};
    return camera_files_check(&out->wanted, max_text, why);
}
