/* Sturm's sequence separates the roots, and Newton's method, kept inside a bracket, finds each. */
#include "fitting/polynomial.h"

#include "core/portable.h"

enum {
    MAX_SPLITS = 200,
    MAX_STEPS = 60
};

typedef struct sturm_sequence {
    polynomial members[MAX_DEGREE + 1];
    int count;
} sturm_sequence;

/* A point, and the number of sign changes along the sequence there. */
typedef struct probe {
    double x;
    int changes;
} probe;

void polynomial_add_product(polynomial *sum, double factor, const polynomial *a,
                            const polynomial *b)
{
    for (int i = 0; i <= a->degree; i++)
        for (int j = 0; j <= b->degree; j++)
            sum->terms[i + j] += factor * a->terms[i] * b->terms[j];
}

static void drop_leading_zeros(polynomial *p)
{
    while (p->degree > 0 && p->terms[p->degree] == 0)
        p->degree--;
}

static void write_negated_remainder(const polynomial *dividend, const polynomial *divisor,
                                    polynomial *out)
{
    out->degree = divisor->degree - 1;
    for (int i = 0; i <= dividend->degree; i++)
        out->terms[i] = -dividend->terms[i];
    for (int shift = dividend->degree - divisor->degree; shift >= 0; shift--) {
        const double factor = out->terms[shift + divisor->degree] / divisor->terms[divisor->degree];
        for (int i = 0; i < divisor->degree; i++)
            out->terms[shift + i] -= factor * divisor->terms[i];
    }
    drop_leading_zeros(out);
}

/* The first member is set, and is no constant. */
static void complete_sequence(sturm_sequence *sequence)
{
    polynomial *members = sequence->members;
    members[1].degree = members[0].degree - 1;
    for (int i = 1; i <= members[0].degree; i++)
        members[1].terms[i - 1] = i * members[0].terms[i];
    int last = 1;
    for (; members[last].degree > 0; last++)
        write_negated_remainder(&members[last - 1], &members[last], &members[last + 1]);
    sequence->count = last + 1;
}

static probe probe_at(const sturm_sequence *sequence, double x)
{
    probe found = {x, 0};
    bool was_negative = polynomial_at(&sequence->members[0], x) < 0;
    for (int i = 1; i < sequence->count; i++) {
        const bool negative = polynomial_at(&sequence->members[i], x) < 0;
        found.changes += negative != was_negative;
        was_negative = negative;
    }
    return found;
}

static double root_between(const sturm_sequence *sequence, double low, double high)
{
    const bool rises = polynomial_at(&sequence->members[0], low) < 0;
    double x = (low + high) / 2;
    for (int i = 0; i < MAX_STEPS; i++) {
        const double value = polynomial_at(&sequence->members[0], x);
        const double step = value / polynomial_at(&sequence->members[1], x);
        if (fabs(step) <= 1e-9 * fabs(x)) return x - step;
        *((value < 0) == rises ? &low : &high) = x;
        x = x - step > low && x - step < high ? x - step : (low + high) / 2;
    }
    return x;
}

/* Those between -1 and 1, up to `room` of them. */
static int small_roots(const polynomial *p, double *roots, int room)
{
    sturm_sequence sequence = {.members = {*p}};
    drop_leading_zeros(&sequence.members[0]);
    if (sequence.members[0].degree == 0) return 0;
    complete_sequence(&sequence);

    probe low = probe_at(&sequence, -1), ends[MAX_SPLITS + 1];
    ends[0] = probe_at(&sequence, 1);
    int count = 0;
    for (int top = 0, splits = 0; top >= 0 && count < room;) {
        const int inside = low.changes - ends[top].changes;
        if (inside > 1 && splits++ < MAX_SPLITS) {
            ends[top + 1] = probe_at(&sequence, (low.x + ends[top].x) / 2);
            top++;
            continue;
        }
        if (inside == 1) roots[count++] = root_between(&sequence, low.x, ends[top].x);
        low = ends[top--];
    }
    return count;
}

int polynomial_roots(const polynomial *p, double *roots)
{
    /* The large roots are the reciprocals of the reversed polynomial's small ones. */
    polynomial reversed = {.degree = p->degree};
    for (int i = 0; i <= p->degree; i++)
        reversed.terms[i] = p->terms[p->degree - i];
    const int small = small_roots(p, roots, p->degree);
    const int count = small + small_roots(&reversed, roots + small, p->degree - small);
    for (int i = small; i < count; i++)
        roots[i] = 1 / roots[i];
    return count;
}
