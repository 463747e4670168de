/* Real roots, by arithmetic alone, so that every machine finds the same bits. */
#pragma once

enum {
    MAX_DEGREE = 10
};

typedef struct polynomial {
    int degree;
    double terms[MAX_DEGREE + 1]; /* the constant first */
} polynomial;

static inline double polynomial_at(const polynomial *p, double x)
{
    double sum = p->terms[p->degree];
    for (int i = p->degree - 1; i >= 0; i--)
        sum = sum * x + p->terms[i];
    return sum;
}

/* Adds factor * a * b to `sum`, whose degree is that of the product. */
void polynomial_add_product(polynomial *sum, double factor, const polynomial *a,
                            const polynomial *b);

/* Writes at most p->degree roots and returns their number. It may miss a double root. */
int polynomial_roots(const polynomial *p, double *roots);
