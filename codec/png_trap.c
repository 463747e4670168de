#include "codec/png_trap.h"

#include "codec/refusals.h"
#include "core/cancel.h"

#include <stdlib.h>

static void escape(png_structp png, png_const_charp cause)
{
    const png_trap *trap = png_get_error_ptr(png);
    if (trap->allocation_failed)
        refuse_no_memory(trap->why);
    else
        refuse_damaged(trap->why, "PNG", cause);
    png_longjmp(png, 1);
}

void escape_png_if_cancelled(png_structp png)
{
    const png_trap *trap = png_get_error_ptr(png);
    if (check_cancelled(trap->why)) png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp text)
{
    (void)png;
    (void)text;
}

static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    void *memory = malloc(size);
    if (!memory) ((png_trap *)png_get_mem_ptr(png))->allocation_failed = true;
    return memory;
}

/* libpng's own limit on a side would report a large image as a damaged one. */
static png_structp without_side_limit(png_structp png)
{
    if (png) png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return png;
}

png_structp create_png_reader(png_trap *trap)
{
    return without_side_limit(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, trap, escape,
                                                       ignore_warning, trap, allocate, NULL));
}

png_structp create_png_writer(png_trap *trap)
{
    return without_side_limit(png_create_write_struct_2(PNG_LIBPNG_VER_STRING, trap, escape,
                                                        ignore_warning, trap, allocate, NULL));
}
