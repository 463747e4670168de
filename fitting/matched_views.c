#include "fitting/matched_views.h"

int matched_count(const matched_views *views)
{
    int count = 0;
    for (int i = 0; i < views->a->count; i++)
        count += views->matches[i].partner >= 0;
    return count;
}
