/* Rounds the numbers of charts, to keep the page small. */
#include "report/numbers.h"

#include <math.h>
#include <stdbool.h>

json_t *chart_encode_number(double x)
{
    if (!isfinite(x))
        return json_null();
    return fabs(x) < 1e15 && x == floor(x) ? json_integer((json_int_t)x) : json_real(x);
}

json_t *chart_encode_numbers(const double *x, size_t count, size_t stride)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (isfinite(x[i * stride])) {
            low = fmin(low, x[i * stride]);
            high = fmax(high, x[i * stride]);
        }
    double default_unit = pow(10, floor(log10(high - low)) - 4);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        double value = x[i * stride], unit = default_unit;
        if (fabs(value) < 100 * unit)
            unit = pow(10, floor(log10(fabs(value))) - 2);
        bool is_exact = value == floor(value) || !isnormal(unit);
        array = document_append(array,
                                chart_encode_number(is_exact ? value : round(value / unit) * unit));
    }
    return array;
}

json_t *chart_encode_curve(const double *x, const double *y, size_t count)
{
    return json_pack("{s:o,s:o}", "x", chart_encode_numbers(x, count, 1), "y",
                     chart_encode_numbers(y, count, 1));
}
