#include "gpu/batch.h"

enum {
    BUFFER_ALIGNMENT = 256,
    RECORD_ALIGNMENT = 32,
    ROW_ALIGNMENT = 128
};

static size_t table_room(const batch *self)
{
    return self->table_bytes - self->used.table - self->used.tiles * sizeof(tile_ref);
}

static bool fits(batch *self, size_t wanted, size_t room)
{
    if (wanted > room) self->used.overflowed = true;
    return !self->used.overflowed;
}

void batch_begin(batch *self, int offered_tasks)
{
    const map_usage maps = self->used.maps;
    const bool keeps_maps = !maps.spilled && maps.count <= MAX_BATCH_MAPS / 2;
    self->used = (batch_usage){.maps = keeps_maps ? maps : (map_usage){0}};
    self->offered_tasks = offered_tasks;
    batch_record(self, NULL, MAX_BATCH_TASKS * sizeof(task_report));
}

void batch_seal(batch *self, cudaStream_t stream)
{
    int counts[STAGE_COUNT] = {0};
    for (const tile_grid *grid = self->grids; grid < self->grids + self->used.grid_count; grid++)
        counts[grid->runs_in] += grid->columns * grid->rows;

    tile_ref *next[STAGE_COUNT];
    for (int which = 0; which < STAGE_COUNT; which++) {
        next[which] = (tile_ref *)(self->host_table + self->used.table);
        self->work[which] = (tile_list){self->device_table,
                                        (const tile_ref *)(self->device_table + self->used.table),
                                        counts[which], stream};
        self->used.table += (size_t)counts[which] * sizeof(tile_ref);
    }
    for (const tile_grid *grid = self->grids; grid < self->grids + self->used.grid_count; grid++) {
        const tile_grid shape = *grid;
        tile_ref *tile = next[shape.runs_in];
        for (int row = 0; row < shape.rows; row++)
            for (int column = 0; column < shape.columns; column++)
                *tile++ = (tile_ref){shape.record, (uint16_t)column, (uint16_t)row};
        next[shape.runs_in] = tile;
    }
}

void *batch_scratch(batch *self, size_t bytes)
{
    uint8_t *start = self->scratch + self->used.scratch;
    bytes = round_up(bytes, BUFFER_ALIGNMENT);
    if (fits(self, bytes, self->scratch_bytes - self->used.scratch)) self->used.scratch += bytes;
    return start;
}

void *batch_result(batch *self, size_t bytes)
{
    bytes = round_up(bytes, RECORD_ALIGNMENT);
    if (fits(self, bytes, self->result_bytes - self->used.results)) self->used.results += bytes;
    return self->device_table - self->used.results;
}

task_report *batch_report(const batch *self, int task_index)
{
    return (task_report *)self->device_table + task_index;
}

void *batch_record(batch *self, const void *contents, size_t bytes)
{
    const size_t offset = self->used.table;
    const size_t padded = round_up(bytes, RECORD_ALIGNMENT);
    if (fits(self, padded, table_room(self))) {
        if (contents)
            memcpy(self->host_table + offset, contents, bytes);
        else
            memset(self->host_table + offset, 0, bytes);
        self->used.table += padded;
    }
    return self->device_table + offset;
}

image batch_plane(batch *self, int width, int height, int channels)
{
    fits(self, (size_t)max_int(width, height), MAX_DEVICE_SIDE);
    const size_t stride = round_up(round_up((size_t)width, 8) * (size_t)channels, ROW_ALIGNMENT);
    uint8_t *pixels = batch_scratch(self, stride * (size_t)height + ROW_ALIGNMENT);
    return (image){pixels, (ptrdiff_t)stride, width, height, channels};
}

const void *batch_on_host(const batch *self, const void *on_device)
{
    return self->host_table + ((const uint8_t *)on_device - self->device_table);
}

void batch_queue(batch *self, stage runs_in, const void *record, int columns, int rows)
{
    const size_t tiles = (size_t)columns * (size_t)rows;
    if (!tiles || !fits(self, (size_t)max_int(columns, rows), UINT16_MAX) ||
        !fits(self, tiles * sizeof(tile_ref), table_room(self)) ||
        !fits(self, 1, (size_t)(MAX_BATCH_GRIDS - self->used.grid_count)))
        return;
    const uint32_t offset = (uint32_t)((const uint8_t *)record - self->device_table);
    self->grids[self->used.grid_count++] = (tile_grid){runs_in, offset, columns, rows};
    self->used.tiles += tiles;
}

static void add_transfer(batch *self, transfer copy)
{
    if (copy.row_bytes && fits(self, 1, (size_t)(MAX_BATCH_COPIES - self->used.transfer_count)))
        self->transfers[self->used.transfer_count++] = copy;
}

static transfer plane_transfer(enum cudaMemcpyKind direction, const image *to, const image *from)
{
    return (transfer){.direction = direction,
                      .to = to->pixels,
                      .from = from->pixels,
                      .to_stride = (size_t)to->stride,
                      .from_stride = (size_t)from->stride,
                      .row_bytes = (size_t)from->width * (size_t)from->channels,
                      .rows = (size_t)from->height};
}

static void *upload_to(batch *self, void *to, const void *from, size_t bytes)
{
    add_transfer(self, (transfer){cudaMemcpyHostToDevice, to, from, bytes, bytes, bytes, 1});
    return to;
}

void *batch_upload(batch *self, const void *from, size_t bytes)
{
    return upload_to(self, batch_scratch(self, bytes), from, bytes);
}

void batch_download(batch *self, void *to, const void *from, size_t bytes)
{
    add_transfer(self, (transfer){cudaMemcpyDeviceToHost, to, from, bytes, bytes, bytes, 1});
}

image batch_upload_plane(batch *self, const image *from)
{
    const image plane = batch_plane(self, from->width, from->height, from->channels);
    add_transfer(self, plane_transfer(cudaMemcpyHostToDevice, &plane, from));
    return plane;
}

void batch_download_plane(batch *self, const image *to, const image *from)
{
    add_transfer(self, plane_transfer(cudaMemcpyDeviceToHost, to, from));
}

static const void *store_map_part(batch *self, const void *contents, size_t bytes)
{
    if (!contents) return NULL;
    map_usage *used = &self->used.maps;
    const size_t padded = round_up(bytes, BUFFER_ALIGNMENT);
    if (padded > self->map_store_bytes - used->bytes) {
        used->spilled = true;
        return batch_upload(self, contents, bytes);
    }
    used->bytes += padded;
    return upload_to(self, self->map_store + used->bytes - padded, contents, bytes);
}

lens_map batch_map(batch *self, const lens_map *map)
{
    resident_map *held = self->maps;
    const resident_map *end = self->maps + self->used.maps.count;
    while (held < end && held->id != map->id)
        held++;
    if (held == end) {
        const size_t area = (size_t)map->width * (size_t)map->height;
        held->id = map->id;
        held->entries = store_map_part(self, map->entries, area * sizeof *map->entries);
        held->clearance = store_map_part(self, map->clearance, area * sizeof *map->clearance);
        self->used.maps.count++;
    }
    return (lens_map){map->id, map->width, map->height, held->entries, held->clearance, NULL};
}
