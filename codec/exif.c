#include "codec/exif.h"

#include "codec/formats.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

enum {
    MAX_BLOCK_BYTES = 256 /* several times the size of libexif's own records */
};

/* libexif drops a tag that it has no memory for, which must not pass for a missing tag.
 * Its allocators take no context. */
static _Thread_local bool allocation_failed;

static void *noted(void *memory, ExifLong size)
{
    if (!memory && size) allocation_failed = true;
    return memory;
}

/* Refusing large blocks makes libexif pass over thumbnails, maker notes and long values. It would
 * copy them all, and each of thousands of tags may claim the whole segment. */
static void *allocate(ExifLong size)
{
    return size > MAX_BLOCK_BYTES ? NULL : noted(calloc(1, size), size);
}

static void *reallocate(void *memory, ExifLong size)
{
    return noted(realloc(memory, size), size);
}

static ExifLong orientation_tag(ExifData *data)
{
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || entry->size < exif_format_get_size(entry->format)) return 0;
    const ExifByteOrder order = exif_data_get_byte_order(data);
    if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
    return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order) : 0;
}

status read_exif_orientation(span block, int *orientation, problem *why)
{
    allocation_failed = false;
    ExifMem *allocator = exif_mem_new(allocate, reallocate, free);
    ExifData *data = exif_data_new_mem(allocator);
    if (data) {
        exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_load_data(data, block.data, (unsigned)block.size);
        const ExifLong tag = orientation_tag(data);
        if (tag >= 1 && tag <= 8) *orientation = (int)tag;
    }
    exif_data_unref(data);
    exif_mem_unref(allocator);
    return allocation_failed ? refuse_no_memory(why) : STATUS_OK;
}

status read_bare_exif_orientation(span tiff, int *orientation, problem *why)
{
    const size_t prefix_size = sizeof EXIF_PREFIX - 1;
    const size_t size = min_size(prefix_size + tiff.size, UINT16_MAX); /* libexif reads no more */
    uint8_t *block = malloc(size);
    if (!block) return refuse_no_memory(why);
    memcpy(block, EXIF_PREFIX, prefix_size);
    memcpy(block + prefix_size, tiff.data, size - prefix_size);
    const status result = read_exif_orientation((span){block, size}, orientation, why);
    free(block);
    return result;
}
