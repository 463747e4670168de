/* What surrounds a fixture's outputs, and fills them before it runs. */
#pragma once

enum {
    GUARD_BYTES = 64,
    GUARD_VALUE = 0xA5
};
