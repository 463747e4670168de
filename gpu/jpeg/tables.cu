#include "gpu/collective.cuh"
#include "gpu/jpeg/decoder.h"

namespace
{

constexpr int THREADS = 256;

/* Builds one Huffman table with each block. */
__global__ void jpeg_tables_kernel(tile_list list)
{
    __shared__ huffman_table table;
    const auto [record, index, row] = my_tile<jpeg_record>(list);
    const huffman_spec *spec = &record.specs[index];
    if (thread_index() < MAX_CODE_BITS) table_set_length(&table, spec, thread_index() + 1);
    table_set_step(&table, spec, thread_index());
    __syncthreads();
    for (int prefix = thread_index(); prefix < LOOKUP_SIZE; prefix += THREADS)
        table_set_lookup(&table, spec->is_dc, prefix);
    __syncthreads();
    block_copy(&record.tables[index], &table, 1);
}

} // namespace

LAUNCHER launch_jpeg_tables(tile_list list)
{
    launch(jpeg_tables_kernel, list, THREADS);
}
