#include "tests/support/fixture_parts.h"

static int draw_side(fixture *self, int least)
{
    static const int ranges[][2] = {{1, 1},     {1, 4},     {5, 9},     {14, 20},  {30, 35},
                                    {55, 60},   {61, 67},   {68, 118},  {68, 118}, {119, 129},
                                    {119, 129}, {130, 200}, {130, 200}, {255, 257}};
    for (;;) {
        const int *range = DRAW_FROM(self, ranges);
        if (range[1] >= least) return draw(self, max_int(range[0], least), range[1]);
    }
}

extent draw_size(fixture *self, int usual_least)
{
    static const int long_sides[] = {510, 566, 1020, 2052, 2108};
    const int least = one_in(self, 12) ? 1 : usual_least;
    extent size = {draw_side(self, least), 0};
    size.height = draw_side(self, least);
    if (!one_in(self, 8)) return size;
    const int around = DRAW_FROM(self, long_sides);
    const int length = around + draw(self, -4, 4);
    const int breadth = least + draw(self, 0, 9);
    return one_in(self, 4) ? (extent){breadth, length} : (extent){length, breadth};
}

picture_kind draw_picture(fixture *self)
{
    if (one_in(self, 2)) return one_in(self, 3) ? PICTURE_NOISE : PICTURE_SCENE;
    return (picture_kind)draw(self, PICTURE_EXTREMES, PICTURE_KIND_COUNT - 1);
}

void draw_detector_options(fixture *self)
{
    static const int limits[] = {1, 7, 33, 33, 100, 100, 250, 500, 1000, 1000, 5000, MAX_CORNERS};
    static const double qualities[] = {0.01, 0.01, 1e-9, 0.001, 0.2};
    static const float harris_ks[] = {0.04F, 0.04F, 0, 0.15F};
    static const int thresholds[] = {20, 20, 0, 1, 7, 45};
    static const float scales[] = {1.2F, 1.2F, 1.05F, 1.41F, 1.5F, 2};
    options *settings = &self->settings;
    settings->max_corners = DRAW_FROM(self, limits);
    settings->quality = DRAW_FROM(self, qualities);
    settings->harris_k = DRAW_FROM(self, harris_ks);
    settings->fast_threshold = DRAW_FROM(self, thresholds);
    settings->scale_factor = DRAW_FROM(self, scales);
    if (one_in(self, 2)) settings->levels = draw(self, 1, MAX_LEVELS);
    if (!one_in(self, 10)) return;
    /* Options that leave few corners or none. */
    settings->quality = one_in(self, 2) ? 0.9 : 1;
    settings->harris_k = one_in(self, 2) ? 0.25F : 0.2F;
    settings->fast_threshold = one_in(self, 3) ? 254 : draw(self, 126, 129);
}

void set_descriptor(fixture *self, descriptor_kind descriptor)
{
    options *settings = &self->settings;
    settings->descriptor = descriptor;
    settings->descriptor_bytes = DESCRIPTORS[descriptor].bytes;
    if (descriptor == DESCRIPTOR_BRIEF) settings->descriptor_bytes = 16 << draw(self, 0, 2);
}

void draw_descriptor(fixture *self)
{
    const bool orb = self->settings.detector == DETECTOR_ORB || one_in(self, 2);
    set_descriptor(self, orb ? DESCRIPTOR_ORB : DESCRIPTOR_BRIEF);
}

void draw_spacing(fixture *self)
{
    static const double distances[] = {0, 0.5, 1, 1.01, 1.5, 2, 3, 5, 7.3, 10, 10, 32, 70, 1000};
    self->settings.min_distance = DRAW_FROM(self, distances);
}

void draw_grid(fixture *self)
{
    static const int sides[] = {1, 2, 3, 6, 8, 13, MAX_GRID_SIDE};
    self->settings.grid_columns = DRAW_FROM(self, sides);
    self->settings.grid_rows = DRAW_FROM(self, sides);
}

static rect draw_rect(fixture *self, int width, int height)
{
    rect area;
    area.left = draw(self, 0, width / 2);
    area.top = draw(self, 0, height / 2);
    area.right = area.left + draw(self, 1, width + 5);
    area.bottom = area.top + draw(self, 1, height + 5);
    return area;
}

void draw_roi(fixture *self, const fixture_input *input)
{
    const int times = one_in(self, 8) ? 4 : 1; /* some miss the image */
    self->settings.has_roi = true;
    self->settings.roi =
        draw_rect(self, times * input_frame_width(input), times * input_frame_height(input));
}

void draw_mask(fixture *self, fixture_input *input)
{
    const image *mask = fixture_add_mask(self, input);
    const rect area = draw_rect(self, mask->width, mask->height);
    const int style = draw(self, 0, 8);
    for (int y = 0; y < mask->height; y++)
        for (int x = 0; x < mask->width; x++) {
            bool on = rect_holds(&area, x, y) == (style % 2 == 0);
            if (style >= 4) on = !one_in(self, style == 4 ? 2 : 200);
            if (style >= 7) on = style == 7;
            image_row(mask, y)[x] = (uint8_t)(on ? draw(self, 1, 255) : 0);
        }
}

/* Where output `index` of `count` falls in `size` source pixels, `bend` 1024ths further out. */
static int32_t bent_coordinate(int index, int count, int size, int bend)
{
    const int64_t last = (int64_t)(size - 1) * MAP_ONE;
    const int64_t plain = last * index / max_int(count - 1, 1);
    return (int32_t)(plain + (2 * plain - last) * bend / 2048);
}

static void spoil_entries(fixture *self, map_entry *entries, int count, const image *source)
{
    const int32_t wild[] = {MAP_NOWHERE,
                            -MAP_ONE,
                            -1,
                            INT32_MIN,
                            INT32_MAX,
                            1 << 21,
                            -(1 << 21),
                            (source->width - 1) * MAP_ONE + 1,
                            source->height * MAP_ONE - 1};
    for (int spoilt = draw(self, 1, 6); spoilt > 0; spoilt--) {
        map_entry *entry = &entries[draw(self, 0, count - 1)];
        if (!one_in(self, 3)) entry->x = DRAW_FROM(self, wild);
        if (!one_in(self, 3)) entry->y = DRAW_FROM(self, wild);
    }
}

void draw_map(fixture *self, fixture_input *input, extent size)
{
    map_entry *entries = fixture_add_map(self, input, size.width, size.height);
    const image *source = &input->source;
    const int strength = max_int(draw(self, -300, 250), -200); /* above 0 there is fill */
    const bool transposed = one_in(self, 6);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++) {
            const int u = 64 * x / size.width - 32;
            const int v = 64 * y / size.height - 32;
            const int bend = strength * (u * u + v * v) / 2048;
            const int across = transposed ? source->height : source->width;
            const int down = transposed ? source->width : source->height;
            const map_entry from = {bent_coordinate(x, size.width, across, bend),
                                    bent_coordinate(y, size.height, down, bend)};
            entries[y * size.width + x] = transposed ? (map_entry){from.y, from.x} : from;
        }
    if (one_in(self, 3)) spoil_entries(self, entries, size.width * size.height, source);
    fixture_finish_map(self, input);
}

/* Often on a descriptor's border, and on the halves where roundings part. */
static float draw_coordinate(fixture *self, int size)
{
    static const float wild[] = {-1e30F, 1e30F, -0.5F, 3e9F, -3e9F};
    if (one_in(self, 40)) return DRAW_FROM(self, wild);
    if (!one_in(self, 3)) return (float)draw(self, -8, 8 * size + 8) / 8;
    const int border = one_in(self, 2) ? BRIEF_BORDER : ORB_BORDER;
    const float inset = (float)(4 * border + draw(self, -4, 4)) / 4 / self->settings.upsample;
    return one_in(self, 2) ? inset : (float)size - inset;
}

void draw_points(fixture *self, fixture_input *input)
{
    static const int counts[] = {0, 1, 31, 33, 150, 150, 300};
    static const float angles[] = {0, -1, 45, 90, 180, 270, 360, -725.5F, 1e6F};
    const int count = DRAW_FROM(self, counts);
    keypoint *points = fixture_add_points(self, input, count);
    for (int i = 0; i < count; i++) {
        points[i].x = draw_coordinate(self, input_frame_width(input));
        points[i].y = draw_coordinate(self, input_frame_height(input));
        points[i].angle = one_in(self, 2) ? NAN : (float)draw(self, 0, 359999) / 1000;
        if (one_in(self, 6)) points[i].angle = DRAW_FROM(self, angles);
    }
}

static void draw_stored_row(fixture *self, const features *earlier, int earlier_count, uint8_t *row)
{
    const int bytes = self->settings.descriptor_bytes;
    if (earlier_count == 0 || one_in(self, 3)) {
        for (int i = 0; i < bytes; i++)
            row[i] = (uint8_t)rng_next(&self->random);
        return;
    }
    memcpy(row, earlier->descriptors + draw(self, 0, earlier_count - 1) * bytes, (size_t)bytes);
    const bool inverted = one_in(self, 10); /* for the largest distances */
    for (int i = 0; inverted && i < bytes; i++)
        row[i] = (uint8_t)~row[i];
    for (int flips = draw(self, -4, 12); flips > 0; flips--) {
        const int bit = draw(self, 0, 8 * bytes - 1);
        row[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static const features *draw_stored(fixture *self, const features *other)
{
    static const int counts[] = {0, 1, 2, 3, 31, 32, 33, 64, 127, 129, 257, 300, 511, 513, 1100};
    const features *set = &fixture_add_stored(self, DRAW_FROM(self, counts))->found;
    for (int i = 0; i < set->count; i++) {
        set->corners[i].x = (float)draw(self, 0, 200) / 2;
        set->corners[i].y = (float)draw(self, 0, 80) / 2;
        set->corners[i].undescribed = one_in(self, 12);
        if (set->corners[i].undescribed) continue;
        const bool across = other && !one_in(self, 8);
        draw_stored_row(self, across ? other : set, across ? other->count : i,
                        set->descriptors + i * self->settings.descriptor_bytes);
    }
    return set;
}

void draw_stored_pair(fixture *self)
{
    draw_stored(self, draw_stored(self, NULL));
}

void draw_matchings(fixture *self)
{
    static const double ratios[] = {0.8, 0.8, 1, 1, 0.5, 0.99};
    static const float bands[] = {-1, -1, -1, 0, 3, 50};
    static const float disparities[] = {0, 0, 7.5F, -1e9F};
    self->settings.ratio = DRAW_FROM(self, ratios);
    self->settings.cross_check = one_in(self, 2);
    for (int left = draw(self, 1, MAX_FIXTURE_MATCHINGS); left > 0; left--) {
        const float band = DRAW_FROM(self, bands);
        fixture_want_matches(self, band, DRAW_FROM(self, disparities));
    }
}
