#include "formats/npy.h"

#include "formats/digits.h"

void npy_write_header(char out[NPY_HEADER_BYTES], const char *type, const int *shape,
                      int dimensions)
{
    static const char opening[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10,
                                     0};
    char *at = mempcpy(out, opening, sizeof opening);
    at = put_text(put_text(at, "{'descr': '"), type);
    at = put_text(at, "', 'fortran_order': False, 'shape': (");
    for (int i = 0; i < dimensions; i++)
        at = put_text(put_integer(at, shape[i]), ", ");
    at = put_text(at, ")}");
    memset(at, ' ', (size_t)(out + NPY_HEADER_BYTES - at));
    out[NPY_HEADER_BYTES - 1] = '\n';
}
