/* Finds and words the first difference between two fixtures. */
#include "tests/support/fixture.h"
#include "tests/support/fixture_guard.h"

#include <stdarg.h>
#include <stdio.h>

/* Appends to the report, and returns true so that a difference is one `return` statement. */
__attribute__((format(printf, 2, 3))) static bool say(char *report, const char *format, ...)
{
    const size_t used = strlen(report);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report + used, REPORT_BYTES - used, format, arguments);
    va_end(arguments);
    return true;
}

/* Returns `size` if there is none. */
static size_t first_difference(const void *want, const void *got, size_t size)
{
    if (size == 0 || memcmp(want, got, size) == 0) return size;
    size_t at = 0;
    while (((const uint8_t *)want)[at] == ((const uint8_t *)got)[at])
        at++;
    return at;
}

static void say_corner(char *report, const char *label, const features *set, size_t index)
{
    if (set->count < 0 || index >= (size_t)set->count) {
        say(report, "\n  %s none", label);
        return;
    }
    const keypoint *corner = &set->corners[index];
    say(report, "\n  %s (%.9g, %.9g) score %.9g angle %.9g level %d undescribed %d size %g", label,
        corner->x, corner->y, corner->score, corner->angle, corner->level, corner->undescribed,
        unpack_size(corner->size));
}

static bool features_differ(const features *want, const features *got, size_t bytes, char *report)
{
    const size_t common = (size_t)clamp_int(got->count, 0, want->count);
    const size_t corner =
        first_difference(want->corners, got->corners, common * sizeof(keypoint)) / sizeof(keypoint);
    if (corner < common || want->count != got->count) {
        say(report, "corner %zu differs (count: want %d, got %d)", corner, want->count, got->count);
        say_corner(report, "want", want, corner);
        say_corner(report, "got ", got, corner);
        return true;
    }
    const size_t at = first_difference(want->descriptors, got->descriptors, common * bytes);
    if (bytes == 0 || at == common * bytes) return false;
    say(report, "descriptor %zu of %d, byte %zu: want %02x, got %02x", at / bytes, want->count,
        at % bytes, want->descriptors[at], got->descriptors[at]);
    say_corner(report, "at", want, at / bytes);
    return true;
}

/* The gaps between rows count too: nothing may write there. */
static size_t picture_bytes(const image *picture)
{
    if (!picture->pixels) return 0;
    return (size_t)(picture->stride * (picture->height - 1) + picture->width * picture->channels);
}

static bool planes_differ(const char *name, const image *want, const uint8_t *got, char *report)
{
    const size_t at = first_difference(want->pixels, got, picture_bytes(want));
    if (at == picture_bytes(want)) return false;
    const size_t column = at % (size_t)want->stride;
    return say(report, "%s at (%zu, %zu), byte %zu: want %d, got %d", name,
               column / (size_t)want->channels, at / (size_t)want->stride,
               column % (size_t)want->channels, want->pixels[at], got[at]);
}

static image dense_plane(const fixture_input *input, const options *settings)
{
    const int columns = divide_up(input_frame_width(input), settings->dense_stride);
    return (image){input->dense, (ptrdiff_t)columns * settings->descriptor_bytes, columns,
                   divide_up(input_frame_height(input), settings->dense_stride),
                   settings->descriptor_bytes};
}

static bool outputs_differ(const fixture_input *want, const fixture_input *got,
                           const options *settings, char *report)
{
    const image dense = dense_plane(want, settings);
    return planes_differ("picture", &want->picture, got->picture.pixels, report) ||
           planes_differ("dense entry", &dense, got->dense, report) ||
           features_differ(&want->found, &got->found, (size_t)settings->descriptor_bytes, report);
}

static bool extents_differ(sample_extent want, sample_extent got, char *report)
{
    return (want.least != got.least || want.greatest != got.greatest) &&
           say(report, "extent: want %d to %d, got %d to %d", want.least, want.greatest, got.least,
               got.greatest);
}

static bool matches_differ(const fixture_matching *want, const fixture_matching *got, size_t count,
                           char *report)
{
    const size_t i =
        first_difference(want->matches, got->matches, count * sizeof(match)) / sizeof(match);
    return i < count &&
           say(report, "match %zu (band %g, min_disparity %g): want %d at %d, got %d at %d", i,
               want->band, want->min_disparity, want->matches[i].partner, want->matches[i].distance,
               got->matches[i].partner, got->matches[i].distance);
}

static bool guards_broken(const fixture_buffer *buffer, char *report)
{
    for (int i = 0; buffer->is_output && i < GUARD_BYTES; i++) {
        if (buffer->data[-1 - i] != GUARD_VALUE)
            return say(report, "a write %d bytes before `%s`", i + 1, buffer->name);
        if (buffer->data[buffer->size + (size_t)i] != GUARD_VALUE)
            return say(report, "a write %d bytes past `%s`", i, buffer->name);
    }
    return false;
}

static bool results_differ(const fixture *want, const fixture *got, char *report)
{
    for (int i = 0; i < want->input_count; i++)
        if (extents_differ(want->inputs[i].measured, got->inputs[i].measured, report) ||
            outputs_differ(&want->inputs[i], &got->inputs[i], &want->settings, report))
            return say(report, "\n  in input %d", i);
    for (int i = 0; i < want->matching_count; i++)
        if (matches_differ(&want->matchings[i], &got->matchings[i],
                           (size_t)want->inputs[0].found.count, report))
            return true;
    if (flows_differ(&want->flow, &got->flow, report, REPORT_BYTES)) return true;
    for (int i = 0; i < want->buffer_count; i++) {
        const fixture_buffer *buffer = &got->buffers[i];
        if (guards_broken(&want->buffers[i], report) || guards_broken(buffer, report)) return true;
        if (!buffer->is_output && memcmp(want->buffers[i].data, buffer->data, buffer->size) != 0)
            return say(report, "a write to the input `%s`", buffer->name);
    }
    return false;
}

static void say_options(char *report, const options *settings)
{
    say(report, "\n  detector=%s max_corners=%d quality=%g min_distance=%g block_size=%d",
        detector_of(settings)->name, settings->max_corners, settings->quality,
        settings->min_distance, settings->block_size);
    say(report, " fast_threshold=%d levels=%d scale_factor=%g grid=%dx%d subpixel=%d",
        settings->fast_threshold, settings->levels, settings->scale_factor, settings->grid_columns,
        settings->grid_rows, settings->subpixel);
    say(report, " descriptor=%s descriptor_bytes=%d stride=%d filter=%d upsample=%d nearest=%d",
        descriptor_of(settings)->name, settings->descriptor_bytes, settings->dense_stride,
        settings->filter, settings->upsample, settings->nearest);
    const equalization *equalize = &settings->equalize;
    if (equalize->kind != EQUALIZE_NONE)
        say(report, " equalize=%d tiles=%dx%d clip_limit=%g", equalize->kind,
            equalize->tile_columns, equalize->tile_rows, equalize->clip_limit);
    if (settings->has_roi)
        say(report, " roi from (%d, %d) to (%d, %d)", settings->roi.left, settings->roi.top,
            settings->roi.right, settings->roi.bottom);
}

static void say_input(char *report, const fixture_input *input, picture_kind kind)
{
    if (input->wanted == FEATURES_STORED) {
        say(report, "\n  %d stored features", input->found.count);
        return;
    }
    say(report, "\n  %s %dx%dx%d%s", picture_kind_name(kind), input->source.width,
        input->source.height, input->source.channels, input->mask.pixels ? ", masked" : "");
    if (input->map)
        say(report, ", mapped to %dx%d%s", input->map->width, input->map->height,
            input->map->clearance ? " with fill" : "");
}

bool fixture_differs(const fixture *want, const fixture *got, char report[REPORT_BYTES])
{
    report[0] = '\0';
    if (!results_differ(want, got, report)) return false;
    say_options(report, &want->settings);
    for (int i = 0; i < want->input_count; i++)
        say_input(report, &want->inputs[i], want->pictures[i]);
    return true;
}

static uint64_t fold(uint64_t digest, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * 0x100000001B3ULL;
    return digest;
}

/* The plain C writes nothing past a count, so whole buffers will do. */
uint64_t fixture_digest(const fixture *self, uint64_t digest)
{
    for (int i = 0; i < self->buffer_count; i++)
        if (self->buffers[i].is_output)
            digest = fold(digest, self->buffers[i].data, self->buffers[i].size);
    return digest;
}
