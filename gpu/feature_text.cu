/* Restates formats/digits.h and the order of features_write(), for the numbers that detectors
 * usually give. */
#include "gpu/collective.cuh"
#include "gpu/feature_text.h"

namespace
{

constexpr int THREADS = 512;

/* It writes where it has a place to write, and otherwise only counts. */
struct printer {
    char *to;
    int size;
    bool gave_up;
};

DEVICE_INLINE void put_char(printer &out, int letter)
{
    if (out.to) out.to[out.size] = static_cast<char>(letter);
    out.size++;
}

/* With zeros in front, up to `least_digits`. */
DEVICE_INLINE void put_natural(printer &out, uint32_t value, int least_digits = 1)
{
    int digits = 1;
    for (uint32_t rest = value / 10; rest; rest /= 10)
        digits++;
    digits = max(digits, least_digits);
    for (int i = digits - 1; out.to && i >= 0; i--, value /= 10)
        out.to[out.size + i] = static_cast<char>('0' + value % 10);
    out.size += digits;
}

DEVICE_INLINE void put_decimal(printer &out, float value)
{
    if (!(fabsf(value) <= 4e6F)) {
        out.gave_up = true;
        return;
    }
    const auto thousandths = static_cast<uint32_t>(rint(fabs(static_cast<double>(value)) * 1000));
    if (value < 0 && thousandths) put_char(out, '-');
    put_natural(out, thousandths / 1000);
    if (thousandths % 1000 == 0) return;
    put_char(out, '.');
    put_natural(out, thousandths % 1000, 3);
}

/* Exact, as every power up to the 22nd is a double. */
DEVICE_INLINE double power_of_ten(int exponent)
{
    double power = 1;
    for (int i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

DEVICE_INLINE void put_with_point(printer &out, uint32_t digits, int decimals)
{
    const auto unit = static_cast<uint32_t>(power_of_ten(decimals));
    put_natural(out, digits / unit);
    put_char(out, '.');
    put_natural(out, digits % unit, decimals);
}

DEVICE_INLINE void put_significant(printer &out, float value)
{
    const float size = fabsf(value);
    if (value < 0) put_char(out, '-');
    if (size >= 1 && size < 1e6F && truncf(size) == size) {
        put_natural(out, static_cast<uint32_t>(size));
        return;
    }
    if (!(size >= 1e-15F && size < 1e5F)) {
        out.gave_up = true;
        return;
    }
    const int halvings = 126 - static_cast<int>(float_bits(size) >> 23);
    int decimals = (halvings * 1233 + 7 * 4096) / 4096 - 1;
    decimals += size * power_of_ten(decimals) < 99999.95;
    const auto digits = static_cast<uint32_t>(rint(size * power_of_ten(decimals)));
    if (digits > 999999 || decimals < 1) {
        out.gave_up = true;
    } else if (decimals <= 9) {
        put_with_point(out, digits, decimals);
    } else {
        put_with_point(out, digits, 5);
        put_char(out, 'e');
        put_char(out, '-');
        put_natural(out, static_cast<uint32_t>(decimals - 5));
    }
}

DEVICE_INLINE void put_position(printer &out, const keypoint &corner)
{
    put_char(out, '[');
    put_decimal(out, corner.x);
    put_char(out, ',');
    put_decimal(out, corner.y);
    put_char(out, ']');
    out.gave_up |= corner.undescribed != 0;
}

/* Every thread of the block has the same copy of this. */
struct block_text {
    const feature_text_record &record;
    int count, size;
    bool gave_up;
};

/* Claims that many more characters, and returns where they begin; or NULL if they do not fit. */
DEVICE_INLINE char *extend(block_text &text, int size)
{
    text.gave_up |= size > text.record.room - text.size;
    if (text.gave_up) return nullptr;
    text.size += size;
    return text.record.text + text.size - size;
}

template <int BYTES>
DEVICE_INLINE void put_words(block_text &text, const char (&words)[BYTES])
{
    char *to = extend(text, BYTES - 1);
    if (!to || thread_index() != 0) return;
    UNROLL
    for (int i = 0; i < BYTES - 1; i++)
        to[i] = words[i];
}

/* A thread for each corner measures its row, and writes it where a prefix sum puts it. */
template <class PutRow>
DEVICE_INLINE void put_rows(block_text &text, PutRow put_row)
{
    for (int first = 0; first < text.count && !text.gave_up; first += THREADS) {
        const int index = first + thread_index();
        const auto print = [&](printer out) {
            if (index >= text.count) return out;
            if (index) put_char(out, ',');
            put_row(out, text.record.found.corners[index]);
            return out;
        };
        const printer measured = print({});
        const prefix_sum<int> place = block_prefix_sum(measured.size);
        text.gave_up = __syncthreads_or(measured.gave_up);
        if (char *to = extend(text, place.total)) print({to + place.before, 0, false});
    }
}

/* Rows have one length, so a thread can take any word of any of them. */
DEVICE_INLINE void put_descriptors(block_text &text)
{
    const int words = text.record.descriptor_bytes / 4;
    const int row_size = 8 * words + 3;
    char *start = text.count ? extend(text, text.count * row_size - 1) : nullptr;
    if (!start) return;
    const uint32_t *rows = text.record.found.descriptors;
    for (int index = thread_index(); index < text.count * words; index += THREADS) {
        const uint32_t word = __ldg(rows + index);
        char *to = start + index / words * 3 + index * 8 + 1;
        UNROLL
        for (int i = 0; i < 8; i++) {
            const uint32_t digit = word >> 4 * (i ^ 1) & 15;
            to[i] = static_cast<char>(digit + (digit > 9 ? 'a' - 10 : '0'));
        }
    }
    for (int row = thread_index(); row < text.count; row += THREADS) {
        char *to = start + row * row_size;
        if (row) to[-1] = ',';
        to[0] = to[row_size - 2] = '"';
    }
}

/* One block for each set of features. */
__global__ void __launch_bounds__(THREADS, 1) feature_text_kernel(tile_list list)
{
    const feature_text_record &record = my_tile<feature_text_record>(list).record;
    block_text text = {record, *record.found.count, 0, false};
    put_words(text, ",\"corners\":[");
    put_rows(text, [](printer &out, const keypoint &one) { put_position(out, one); });
    put_words(text, "],\"scores\":[");
    put_rows(text, [](printer &out, const keypoint &one) { put_significant(out, one.score); });
    if (record.descriptor_bytes) {
        put_words(text, "],\"descriptors\":[");
        put_descriptors(text);
    }
    if (record.fields.angle) {
        put_words(text, "],\"angles\":[");
        put_rows(text, [](printer &out, const keypoint &one) { put_decimal(out, one.angle); });
    }
    if (record.fields.level) {
        put_words(text, "],\"levels\":[");
        put_rows(text, [](printer &out, const keypoint &one) { put_natural(out, one.level); });
    }
    if (record.fields.size) {
        put_words(text, "],\"sizes\":[");
        put_rows(text, [](printer &out, const keypoint &one) {
            put_decimal(out, unpack_size(one.size));
        });
    }
    put_words(text, "]");
    if (thread_index() == 0) *record.size = text.gave_up ? 0 : text.size;
}

} // namespace

LAUNCHER launch_feature_text(tile_list list)
{
    launch(feature_text_kernel, list, THREADS);
}
