#include "gpu/batch.h"

#include "core/poison.h"

enum {
    BUFFER_ALIGNMENT = 256,
    WIDEST_LOAD = 16, /* a kernel may read all of the aligned load that holds a last byte */
    RECORD_ALIGNMENT = 32,
    ROW_ALIGNMENT = 128
};

static size_t table_room(const struct batch *batch)
{
    return batch->table_bytes - batch->used.table - batch->used.tiles * sizeof(tile_ref);
}

static bool fits_or(struct batch *batch, size_t wanted, size_t room, overflow_kind otherwise)
{
    if (wanted > room && !batch->used.overflow) batch->used.overflow = otherwise;
    return !batch->used.overflow;
}

static bool fits(struct batch *batch, size_t wanted, size_t room)
{
    return fits_or(batch, wanted, room, OVERFLOW_OTHER);
}

void batch_begin(struct batch *batch, int offered_tasks)
{
    batch->used = (batch_usage){0};
    batch->offered_tasks = offered_tasks;
    batch_record(batch, NULL, (size_t)offered_tasks * sizeof(task_report));
}

void batch_roll_back(struct batch *batch, batch_usage earlier)
{
    for (int i = earlier.lease_count; i < batch->used.lease_count; i++)
        device_cache_return(batch->cache, batch->leases[i].held, false);
    batch->used = earlier;
}

void batch_end(struct batch *batch, struct task *const *tasks)
{
    for (int i = 0; i < batch->used.lease_count; i++) {
        const int maker = batch->leases[i].maker;
        device_cache_return(batch->cache, batch->leases[i].held,
                            tasks && (maker < 0 || tasks[maker]->outcome == TASK_DONE));
    }
    batch->used.lease_count = 0;
}

void batch_seal(struct batch *batch, cudaStream_t stream)
{
    const tile_grid *end = batch->grids + batch->used.grid_count;
    int counts[MAX_LAUNCHES] = {0};
    for (const tile_grid *grid = batch->grids; grid < end; grid++)
        counts[grid->launch] += grid->columns * grid->rows;

    tile_ref *next[MAX_LAUNCHES];
    for (int launch = 0; launch < batch->used.launch_count; launch++) {
        next[launch] = (tile_ref *)(batch->host_table + batch->used.table);
        batch->launches[launch] = (tile_list){
            batch->device_table, (const tile_ref *)(batch->device_table + batch->used.table),
            counts[launch], stream};
        batch->used.table += (size_t)counts[launch] * sizeof(tile_ref);
    }
    for (const tile_grid *grid = batch->grids; grid < end; grid++) {
        const tile_grid shape = *grid;
        tile_ref *tile = next[shape.launch];
        for (int row = 0; row < shape.rows; row++)
            for (int column = 0; column < shape.columns; column++)
                *tile++ = (tile_ref){shape.record, (uint16_t)column, (uint16_t)row};
        next[shape.launch] = tile;
    }
}

void *batch_scratch(struct batch *batch, size_t bytes)
{
    uint8_t *start = batch->scratch + batch->used.scratch;
    const size_t taken = round_up(bytes + POISONED_GAP, BUFFER_ALIGNMENT);
    if (fits_or(batch, taken, batch->scratch_bytes - batch->used.scratch, OVERFLOW_SCRATCH)) {
        batch->used.scratch += taken;
        POISON(start, taken);
        UNPOISON(start, round_up(bytes, WIDEST_LOAD));
    }
    return start;
}

void *batch_result(struct batch *batch, size_t bytes)
{
    bytes = round_up(bytes, RECORD_ALIGNMENT);
    if (fits(batch, bytes, batch->result_bytes - batch->used.results)) batch->used.results += bytes;
    return batch->device_table - batch->used.results;
}

task_report *batch_report(const struct batch *batch, int task_index)
{
    return (task_report *)batch->device_table + task_index;
}

void *batch_record(struct batch *batch, const void *contents, size_t bytes)
{
    const size_t offset = batch->used.table;
    const size_t padded = round_up(bytes, RECORD_ALIGNMENT);
    if (fits(batch, padded, table_room(batch))) {
        if (contents)
            memcpy(batch->host_table + offset, contents, bytes);
        else
            memset(batch->host_table + offset, 0, bytes);
        batch->used.table += padded;
    }
    return batch->device_table + offset;
}

image batch_plane(struct batch *batch, int width, int height, int channels)
{
    fits(batch, (size_t)max_int(width, height), MAX_DEVICE_SIDE);
    const size_t stride = round_up(round_up((size_t)width, 8) * (size_t)channels, ROW_ALIGNMENT);
    uint8_t *pixels = batch_scratch(batch, stride * (size_t)height + ROW_ALIGNMENT);
    return (image){pixels, (ptrdiff_t)stride, width, height, channels};
}

const void *batch_on_host(const struct batch *batch, const void *on_device)
{
    return batch->host_table + ((const uint8_t *)on_device - batch->device_table);
}

void batch_queue(struct batch *batch, stage runs_in, const void *record, int columns, int rows)
{
    const size_t tiles = (size_t)columns * (size_t)rows;
    const int launch = batch->pass * STAGE_COUNT + (int)runs_in;
    if (!tiles || !fits(batch, (size_t)launch + 1, MAX_LAUNCHES) ||
        !fits(batch, (size_t)max_int(columns, rows), UINT16_MAX) ||
        !fits(batch, tiles * sizeof(tile_ref), table_room(batch)) ||
        !fits(batch, 1, (size_t)(MAX_BATCH_GRIDS - batch->used.grid_count)))
        return;
    const uint32_t offset = (uint32_t)((const uint8_t *)record - batch->device_table);
    batch->grids[batch->used.grid_count++] = (tile_grid){launch, offset, columns, rows};
    batch->last_launch = max_int(batch->last_launch, launch);
    batch->used.launch_count = max_int(batch->used.launch_count, launch + 1);
    batch->used.tiles += tiles;
}

static void add_transfer(struct batch *batch, transfer copy)
{
    if (copy.row_bytes && fits(batch, 1, (size_t)(MAX_BATCH_COPIES - batch->used.transfer_count)))
        batch->transfers[batch->used.transfer_count++] = copy;
}

static transfer plane_transfer(enum cudaMemcpyKind direction, const image *to, const image *from)
{
    return (transfer){.follows_kernels = direction == cudaMemcpyDeviceToHost,
                      .direction = direction,
                      .to = to->pixels,
                      .from = from->pixels,
                      .to_stride = (size_t)to->stride,
                      .from_stride = (size_t)from->stride,
                      .row_bytes = image_row_bytes(from),
                      .rows = (size_t)from->height};
}

static void *upload_to(struct batch *batch, void *to, const void *from, size_t bytes)
{
    add_transfer(batch,
                 (transfer){false, cudaMemcpyHostToDevice, to, from, bytes, bytes, bytes, 1});
    return to;
}

void *batch_upload(struct batch *batch, const void *from, size_t bytes)
{
    return upload_to(batch, batch_scratch(batch, bytes), from, bytes);
}

void batch_download(struct batch *batch, void *to, const void *from, size_t bytes)
{
    add_transfer(batch, (transfer){true, cudaMemcpyDeviceToHost, to, from, bytes, bytes, bytes, 1});
}

image batch_copy_plane_in(struct batch *batch, const image *from, enum cudaMemcpyKind direction)
{
    const image plane = batch_plane(batch, from->width, from->height, from->channels);
    add_transfer(batch, plane_transfer(direction, &plane, from));
    return plane;
}

void batch_download_plane(struct batch *batch, const image *to, const image *from)
{
    add_transfer(batch, plane_transfer(cudaMemcpyDeviceToHost, to, from));
}

/* NULL after an overflow. */
static batch_lease *add_lease(struct batch *batch, cache_key key, size_t bytes, int maker,
                              bool is_last)
{
    if (!fits(batch, 1, (size_t)(MAX_BATCH_LEASES - batch->used.lease_count))) return NULL;
    const cache_lease held = is_last ? device_cache_lease_last(batch->cache, key)
                                     : device_cache_lease(batch->cache, key, bytes);
    batch->leases[batch->used.lease_count] = (batch_lease){key, held, held.address, maker};
    return &batch->leases[batch->used.lease_count++];
}

const void *batch_upload_once(struct batch *batch, cache_key key, const void *from, size_t bytes)
{
    if (!key.id) return batch_upload(batch, from, bytes);
    for (int i = 0; i < batch->used.lease_count; i++)
        if (batch->leases[i].maker < 0 && cache_keys_equal(batch->leases[i].key, key))
            return batch->leases[i].address;
    batch_lease *lease = add_lease(batch, key, bytes, -1, false);
    if (!lease) return batch->scratch;
    if (!lease->held.block) lease->address = batch_upload(batch, from, bytes);
    if (lease->held.must_fill) upload_to(batch, lease->held.address, from, bytes);
    return lease->address;
}

void batch_keep(struct batch *batch, int task_index, cache_key key, const void *result,
                size_t bytes)
{
    const batch_lease *lease = key.id ? add_lease(batch, key, bytes, task_index, false) : NULL;
    if (lease && lease->held.must_fill)
        add_transfer(batch, (transfer){true, cudaMemcpyDeviceToDevice, lease->held.address, result,
                                       bytes, bytes, bytes, 1});
}

kept_buffer batch_kept_buffer(struct batch *batch, int task_index, cache_key key, size_t bytes,
                              bool is_last_use)
{
    const batch_lease *lease =
        key.id ? add_lease(batch, key, bytes, task_index, is_last_use) : NULL;
    if (lease && lease->held.block)
        return (kept_buffer){lease->held.address, lease->held.must_fill};
    return (kept_buffer){batch_scratch(batch, bytes), true};
}
