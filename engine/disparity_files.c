#include "engine/disparity_files.h"

#include "core/cancel.h"
#include "engine/call_types.h"
#include "engine/warnings.h"
#include "formats/npy.h"
#include "formats/ply.h"

enum {
    KITTI_SCALE = 256,
    MILLIMETRES_A_METRE = 1000
};

static const float *row_of(const disparity_result *result, int y)
{
    return result->values + (size_t)y * (size_t)result->width;
}

void disparity_to_npy(struct call *call)
{
    disparity_result *result = &call->result.disparity;
    uint8_t *file = (uint8_t *)result->values - NPY_HEADER_BYTES;
    npy_write_header((char *)file, "<f4", (int[]){result->height, result->width}, 2);
    result->file = (span){file, (size_t)((const uint8_t *)row_of(result, result->height) - file)};
}

typedef struct misfits {
    bool negative, too_large;
} misfits;

/* As in KITTI, a known value is at least 1, so that a disparity of 0 differs from none. */
static void code_row(const float *values, int count, double scale, uint8_t *out, misfits *found)
{
    for (int x = 0; x < count; x++, out += 2) {
        const double halves_up = values[x] * scale + 0.5;
        const bool fits = values[x] >= 0 && halves_up < UINT16_MAX + 1;
        const int code = fits ? max_int((int)halves_up, 1) : 0;
        found->negative |= values[x] < 0;
        found->too_large |= halves_up >= UINT16_MAX + 1;
        out[0] = (uint8_t)(code >> 8);
        out[1] = (uint8_t)code;
    }
}

static status warn_of_misfits(struct call *call, misfits found, double scale, problem *why)
{
    const bool is_depth = call->settings.gives_depth;
    if (found.too_large &&
        call_warn(
            call, &call->warnings, WARNING_OUT_OF_RANGE, NULL, why,
            "%s above %g do not fit a 16-bit PNG at scale=%g, and are 0 in it; lower scale%s, "
            "or use format=npy",
            is_depth ? "depths" : "disparities", UINT16_MAX / scale, scale,
            is_depth ? " (to 1 for a calibration in millimetres)" : ""))
        return why->code;
    if (!found.negative) return STATUS_OK;
    return call_warn(call, &call->warnings, WARNING_OUT_OF_RANGE, NULL, why,
                     "negative disparities do not fit a 16-bit PNG at any scale, and are 0 in it; "
                     "use format=npy, or output=depth");
}

status disparity_to_png(struct call *call, problem *why)
{
    const options *settings = &call->settings;
    const double usual_scale = settings->gives_depth ? MILLIMETRES_A_METRE : KITTI_SCALE;
    const double scale = settings->png_scale > 0 ? settings->png_scale : usual_scale;
    disparity_result *result = &call->result.disparity;
    image coded = {NULL, 2 * (ptrdiff_t)result->width, result->width, result->height, 2};
    coded.pixels = job_alloc(call->job, image_bytes(&coded), why);
    if (!coded.pixels) return why->code;
    misfits found = {0};
    for (int y = 0; y < coded.height && !cancelled(); y++)
        code_row(row_of(result, y), coded.width, scale, image_row(&coded, y), &found);
    if (check_cancelled(why) || warn_of_misfits(call, found, scale, why)) return why->code;
    return call_encode_image(call, IMAGE_PNG, &coded, &result->file, why);
}

static size_t count_points(const disparity_result *result)
{
    size_t count = 0;
    for (int y = 0; y < result->height && !cancelled(); y++)
        for (int x = 0; x < result->width; x++)
            count += isfinite(row_of(result, y)[x]) != 0;
    return count;
}

/* Q's first three rows give a pixel's ray, whatever its disparity. */
static uint8_t *write_row_of_points(uint8_t *out, const disparity_result *result, int y,
                                    const uint8_t *rgb)
{
    const double(*q)[4] = result->rig->reprojection;
    const double per_depth = 1 / q[2][3];
    const float *depths = row_of(result, y);
    for (int x = 0; x < result->width; x++, rgb += 3) {
        if (!isfinite(depths[x])) continue;
        const double along_ray = depths[x] * per_depth;
        const float position[] = {(float)((q[0][0] * x + q[0][1] * y + q[0][3]) * along_ray),
                                  (float)((q[1][0] * x + q[1][1] * y + q[1][3]) * along_ray),
                                  depths[x]};
        out = ply_write_point(out, position, rgb);
    }
    return out;
}

status disparity_to_ply(struct call *call, const image *colours, problem *why)
{
    disparity_result *result = &call->result.disparity;
    const size_t count = count_points(result);
    if (check_cancelled(why)) return why->code;
    uint8_t *file = job_alloc(call->job, PLY_HEADER_ROOM + count * PLY_POINT_BYTES, why);
    if (!file) return why->code;
    uint8_t *end = ply_write_header(file, count);
    for (int y = 0; y < result->height && !cancelled(); y++)
        end = write_row_of_points(end, result, y, image_row(colours, y));
    result->file = (span){file, (size_t)(end - file)};
    return check_cancelled(why);
}
