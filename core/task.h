/* A task is a short list of operations that a back end runs together, in one batch with one wait.
 * Each operation makes one result from the results of earlier ones, and has a row in each back
 * end's table. The caller owns every buffer, and keeps whatever an operation points to. */
#pragma once

#include "core/disparity.h"
#include "core/flow_pyramid.h"
#include "core/lens_map.h"
#include "core/match_math.h"
#include "core/options.h"

enum {
    MAX_TASK_OPERATIONS = 32,
    MAX_OPERATION_INPUTS = 3
};

/* Those that make a picture come first. */
typedef enum operation_kind {
    OPERATION_LOAD,     /* a file, or the caller's pixels -> picture */
    OPERATION_CROP,     /* picture of any pixel format -> a rectangle of it */
    OPERATION_RANGE,    /* picture of any pixel format -> the same with a byte for each sample */
    OPERATION_UNPACK,   /* picture of any pixel format -> grey or RGB picture */
    OPERATION_FILTER,   /* RGB picture -> grey or RGB picture */
    OPERATION_EQUALIZE, /* grey picture -> grey picture */
    OPERATION_RELIGHT,  /* RGB and grey picture -> RGB picture with that brightness */
    OPERATION_REMAP,    /* picture -> picture */
    OPERATION_PYRAMID,  /* grey picture, or a kept pyramid -> the atlas of its levels */
    OPERATION_UPSAMPLE, /* picture -> picture */
    OPERATION_DETECT,   /* grey picture, and perhaps a mask and tracks -> features */
    OPERATION_DESCRIBE, /* grey picture -> features at the given points */
    OPERATION_RECALL,   /* -> features that were found before */
    OPERATION_DENSE,    /* grey picture -> BRIEF at every dense_stride-th pixel */
    OPERATION_MATCH,    /* two sets of features -> a match for each corner of the first */
    OPERATION_COUNT_MATCHES, /* two sets of previews -> a count for every two */
    OPERATION_TRACK,         /* two pyramids, and any features, matches or tracks -> tracks */
    OPERATION_THIN,          /* tracks -> the same, with those that crowd an earlier one lost */
    OPERATION_DISPARITY,     /* two grey pictures -> a disparity for each pixel of the first */
    OPERATION_KIND_COUNT
} operation_kind;

typedef struct load_arguments {
    /* The image is a file or is given, on the host or on the device. */
    const struct image_header *file;
    struct jpeg_layout *jpeg; /* set while a lane may decode the file, to grey */
    image given;
    bool is_on_device;
    bool is_raw_file; /* what is given lies in a PGM or PPM */
    /* A back end reads these pixels if there are any. The CPU back end needs them. */
    image on_host;
} load_arguments;

typedef struct range_arguments {
    sample_range range;
    int sample_bytes; /* 1, or 2 in the host's order; the input's `channels` then counts bytes */
    sample_extent *measured; /* gets the image's, or with RANGE_GIVEN the given one; or NULL */
} range_arguments;

typedef struct unpack_arguments {
    bool is_bgr;
    bool as_mask; /* grey that is 0 only where all colours are */
} unpack_arguments;

/* Of DETECT, DESCRIBE and DENSE. */
typedef struct feature_arguments {
    const options *settings;
    const lens_map *map; /* the one that the picture came through, whose fill to avoid; or NULL */
} feature_arguments;

typedef struct feature_buffer {
    features found;
    int capacity, descriptor_bytes;
    /* Unless it is 0, a device keeps these features under it while it has room, and RECALL then
     * uploads nothing. It is never used again for other content. */
    uint64_t id;
    feature_text *text; /* what DETECT may fill instead of `found`, but for its count; or NULL */
} feature_buffer;

typedef struct pyramid_arguments {
    pyramid_shape shape;
    uint64_t id; /* under which a device keeps it, or 0; it is never used again for other content */
    /* With no input: */
    image twin;       /* the picture that it was built from, on the host */
    bool is_last_use; /* the device frees it once the task is done */
} pyramid_arguments;

typedef struct flow_arguments {
    tracking rule;
    flow_starts starts;
} flow_arguments;

typedef struct track_buffer {
    tracked_point *points; /* one for each start, in their order */
    int count, capacity;
} track_buffer;

typedef struct operation {
    operation_kind kind;
    const struct operation *inputs[MAX_OPERATION_INPUTS]; /* earlier ones, or NULL */
    union {
        load_arguments load;
        rect area;
        range_arguments ranging;
        unpack_arguments unpack;
        equalization equalizing;
        filter_kind filter;
        const lens_map *map;
        bool nearest;
        feature_arguments describing;
        pyramid_arguments pyramid;
        flow_arguments flow;
        thinning thin;
        matching rule;
        disparity_search search;
    };
    union {
        /* Its size is always set. With no pixels it only passes on, and never leaves a device. */
        image picture;
        /* DESCRIBE starts from count, x, y, angle and size, with the rest 0. It adds descriptors
         * and `undescribed`, and measures a NaN angle if the descriptor is steered, or makes it 0.
         */
        feature_buffer features;
        uint8_t *dense;
        match *matches;
        track_buffer tracks;
        uint16_t *match_counts;
        float *disparities;
    } result;
} operation;

typedef enum task_outcome {
    TASK_DONE,
    TASK_NEEDS_PIXELS, /* decode its JPEGs on the host and queue it again */
    TASK_NEEDS_CPU     /* too large or too crowded for the device: run it on the CPU back end */
} task_outcome;

/* Operations point to each other, so a task is never copied. */
struct task {
    int count;
    task_outcome outcome; /* set by a lane; unless TASK_DONE, the task's buffers hold no result */
    operation operations[MAX_TASK_OPERATIONS];
};

static inline void task_clear(struct task *task)
{
    task->count = 0;
    task->outcome = TASK_DONE;
}

static inline int task_index_of(const struct task *task, const operation *member)
{
    return (int)(member - task->operations);
}

/* What a CROP takes of its input, wherever that lies. */
static inline image cropped_part(const operation *self, const image *from)
{
    image part = self->result.picture;
    part.pixels = image_row(from, self->area.top) + (ptrdiff_t)self->area.left * from->channels;
    part.stride = from->stride;
    return part;
}

static inline bool makes_picture(const operation *self)
{
    return self->kind <= OPERATION_UPSAMPLE;
}

/* Each of these appends an operation, and returns it as the handle of its result. */

/* `shape` is that of the decoded image. `jpeg` may be NULL. */
operation *task_load_file(struct task *task, const struct image_header *file,
                          struct jpeg_layout *jpeg, image shape);
operation *task_load_pixels(struct task *task, image pixels, bool is_on_device);
/* `area` lies within the picture, and is not empty. */
operation *task_crop(struct task *task, const operation *from, rect area);
operation *task_range(struct task *task, const operation *from, range_arguments how);
operation *task_unpack(struct task *task, const operation *from, unpack_arguments how,
                       int channels);
operation *task_filter(struct task *task, const operation *from, filter_kind filter, int channels);
operation *task_equalize(struct task *task, const operation *from, equalization how);
operation *task_relight(struct task *task, const operation *colours, const operation *greys);
operation *task_remap(struct task *task, const operation *from, const lens_map *map);
operation *task_upsample(struct task *task, const operation *from, bool nearest);

/* Filters, equalizes, remaps and upsamples, as far as the settings and `map` ask, to a picture of
 * `channels`. It returns `from` if there is nothing to do. With a filter, `from` is RGB. */
operation *task_prepare(struct task *task, operation *from, const options *settings,
                        const lens_map *map, int channels);

/* `mask` is NULL, or grey and of the size before upsampling. `room` holds max_corners. */
operation *task_detect(struct task *task, const operation *prepared, const operation *mask,
                       feature_arguments how, features room);
operation *task_describe(struct task *task, const operation *prepared, feature_arguments how,
                         features points);
operation *task_recall(struct task *task, features stored, int descriptor_bytes, uint64_t id);

/* The descriptor is BRIEF, nothing was upsampled, and `room` holds dense_bytes(). */
operation *task_describe_densely(struct task *task, const operation *prepared,
                                 feature_arguments how, uint8_t *room);

/* Both have descriptors of one kind, and `room` holds the capacity of `a`. */
operation *task_match(struct task *task, const operation *a, const operation *b, matching rule,
                      match *room);

/* Both are recalled, and hold whole previews: groups of PREVIEW_CORNERS, padded with undescribed
 * corners. room[i * preview_count(b) + j] becomes the number of matches that task_match() would
 * find between preview i of `a` and preview j of `b`. The rule has no band and no guide. */
operation *task_count_matches(struct task *task, const operation *a, const operation *b,
                              matching rule, uint16_t *room);

static inline int preview_count(const operation *recalled)
{
    return recalled->result.features.found.count / PREVIEW_CORNERS;
}

/* The pyramid serves rules of this window. Unless `id` is 0, a device keeps it while it has room.
 * The caller then keeps `grey`'s picture on the host, by giving that operation's result pixels. */
operation *task_build_pyramid(struct task *task, const operation *grey, tracking rule, uint64_t id);

/* The pyramid that an earlier task built from `twin` with that rule and id. Where it is not kept,
 * it is built again. Say which use is the last, or it ages in the cache at the cost of others. */
operation *task_recall_pyramid(struct task *task, image twin, tracking rule, uint64_t id,
                               bool is_last_use);

/* Follows points from one pyramid to another, which may differ in size. They are `starts.points`,
 * or with a `source` the corners of a DETECT or RECALL, or the ends of a TRACK, whose lost rows
 * keep their reason. With a MATCH they are its first set's corners: each is guessed to be at its
 * partner, and missing if it has none. `room`, and any guesses and warps, hold as many as the
 * source has room for. */
operation *task_track(struct task *task, const operation *from, const operation *to,
                      const operation *source, tracking rule, flow_starts starts,
                      tracked_point *room);

/* `tracks` is a TRACK, and `room` holds as many. The result is only for task_refill(). */
operation *task_thin(struct task *task, const operation *tracks, thinning rule,
                     tracked_point *room);

/* A DETECT among the ends of a TRACK or THIN. Those that are not lost keep new corners min_distance
 * away, and count towards max_corners and towards their cells of a grid. The detector has one
 * level, and nothing was upsampled. */
operation *task_refill(struct task *task, const operation *prepared, const operation *mask,
                       const operation *tracks, feature_arguments how, features room);

/* The pictures are grey, rectified and of one size. `room` gets a value for each pixel of the left
 * one, in packed rows, and NaN where it is unknown. */
operation *task_disparity(struct task *task, const operation *left, const operation *right,
                          disparity_search search, float *room);

/* Of a TRACK's source that is no TRACK itself. */
static inline const feature_buffer *start_corners(const operation *source)
{
    return &(source->kind == OPERATION_MATCH ? source->inputs[0] : source)->result.features;
}

/* Of a TRACK whose source has run. */
static inline int track_start_count(const operation *self)
{
    const operation *source = self->inputs[2];
    if (!source) return self->flow.starts.count;
    return source->kind == OPERATION_TRACK ? source->result.tracks.count
                                           : start_corners(source)->found.count;
}

/* Of a TRACK. */
static inline int track_levels(const operation *self)
{
    return min_int(self->flow.rule.levels, min_int(self->inputs[0]->pyramid.shape.levels,
                                                   self->inputs[1]->pyramid.shape.levels));
}

static inline size_t dense_bytes(int width, int height, const options *settings)
{
    return (size_t)divide_up(width, settings->dense_stride) *
           (size_t)divide_up(height, settings->dense_stride) * (size_t)settings->descriptor_bytes;
}
