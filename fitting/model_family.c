#include "fitting/model_family.h"

typedef struct moments {
    double x, y, squares;
} moments;

static void add_point(moments *sums, vec2 point)
{
    sums->x += point.x;
    sums->y += point.y;
    sums->squares += point.x * point.x + point.y * point.y;
}

static mat3 centring(moments sums, int count)
{
    const double x = sums.x / count, y = sums.y / count;
    const double variance = sums.squares / count - x * x - y * y;
    const double scale = sqrt(2 / fmax(variance, 1));
    return (mat3){{{scale, 0, -scale * x}, {0, scale, -scale * y}, {0, 0, 1}}};
}

conditioning conditioning_for(pair_list list)
{
    moments a = {0}, b = {0};
    for (int i = 0; i < list.count; i++) {
        add_point(&a, list.pairs[i].a);
        add_point(&b, list.pairs[i].b);
    }
    return (conditioning){centring(a, list.count), centring(b, list.count)};
}
