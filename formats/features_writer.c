/* Features as members of a reply. */
#include "formats/features.h"

static table corner_field(const features *found, element_kind kind, size_t offset, int width)
{
    return (table){.kind = kind,
                   .first = (const char *)found->corners + offset,
                   .stride = sizeof(keypoint),
                   .rows = found->count,
                   .width = width};
}

static void write_descriptors(document *doc, const feature_set *set)
{
    const features *found = &set->found;
    document_table(doc, "descriptors",
                   (table){.kind = ELEMENT_BYTE,
                           .first = found->descriptors,
                           .stride = (size_t)set->descriptor_bytes,
                           .rows = found->count,
                           .width = set->descriptor_bytes,
                           .owners = found->corners});
    if (set->valid && doc->format == FORMAT_NPZ) /* which has no null */
        document_table(doc, "valid", packed_table(ELEMENT_FLAG, set->valid, found->count, 0));
}

/* gpu/feature_text.cu writes the same. */
static void write_arrays(document *doc, const feature_set *set)
{
    const features *found = &set->found;
    document_table(doc, "corners", corner_field(found, ELEMENT_DECIMAL, offsetof(keypoint, x), 2));
    if (set->has_scores)
        document_table(doc, "scores",
                       corner_field(found, ELEMENT_SIGNIFICANT, offsetof(keypoint, score), 0));
    if (set->descriptor != DESCRIPTOR_NONE) write_descriptors(doc, set);
    if (set->has_angles)
        document_table(doc, "angles",
                       corner_field(found, ELEMENT_DECIMAL, offsetof(keypoint, angle), 0));
    if (set->has_levels)
        document_table(doc, "levels",
                       corner_field(found, ELEMENT_LEVEL, offsetof(keypoint, level), 0));
    if (set->has_sizes)
        document_table(doc, "sizes",
                       corner_field(found, ELEMENT_SIZE, offsetof(keypoint, size), 0));
    if (set->undistorted)
        document_table(doc, "undistorted",
                       packed_table(ELEMENT_DECIMAL, set->undistorted, found->count, 2));
}

void features_write(document *doc, const feature_set *set)
{
    if (set->width) document_integer(doc, "width", set->width);
    if (set->height) document_integer(doc, "height", set->height);
    if (set->exif_orientation) document_integer(doc, "exif_orientation", set->exif_orientation);
    if (set->detector) document_text(doc, "detector", set->detector);
    document_text(doc, "descriptor", descriptor_name(set->descriptor));
    document_integer(doc, "descriptor_bytes", set->descriptor_bytes);
    document_integer(doc, "count", set->found.count);
    if (set->text)
        doc->gap = doc->at;
    else
        write_arrays(doc, set);
    document_warnings(doc, set->warnings);
}

int feature_text_room(keypoint_fields fields, int corners, int descriptor_bytes)
{
    size_t row = sizeof "[1234.567,1234.567]" + sizeof "0.000123456";
    if (descriptor_bytes) row += 2 * (size_t)descriptor_bytes + sizeof "\"\"";
    if (fields.angle) row += sizeof "123.456";
    if (fields.level) row += sizeof "12";
    if (fields.size) row += sizeof "123.456";
    return corners * (int)row + MAX_MEMBER_PATH * 2;
}
