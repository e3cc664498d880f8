/* Encodes and validates a table_dialect as JSON. */
#include "data/dialect_json.h"

#include <string.h>

#include "data/records.h"

static const char *const date_order_names[DATE_ORDER_COUNT] = {"dmy", "mdy", "ymd"};

static json_t *encode_columns_with_mark(const table_dialect *dialect, char mark)
{
    json_t *columns = json_array();
    for (size_t j = 0; j < sizeof dialect->decimal_marks; j++)
        if (dialect->decimal_marks[j] == mark &&
            json_array_append_new(columns, json_integer((json_int_t)j + 1))) {
            json_decref(columns);
            return NULL;
        }
    return columns;
}

json_t *dialect_encode(const table_dialect *dialect)
{
    return json_pack("{ss#sIsIss*soso}", "delimiter", &dialect->delimiter, 1, "header_record",
                     (json_int_t)dialect->header_index + 1, "time_column",
                     (json_int_t)dialect->time_column + 1, "date_order",
                     dialect->has_dates ? date_order_names[dialect->date_order] : NULL,
                     "decimal_point_columns", encode_columns_with_mark(dialect, '.'),
                     "decimal_comma_columns", encode_columns_with_mark(dialect, ','));
}

static bool is_column_number(json_int_t number)
{
    return number >= 1 && number <= DATA_MAX_COLUMNS + 1; /* row names add a column */
}

static bool decode_columns_with_mark(const json_t *columns, char mark, table_dialect *dialect)
{
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_int_t number = json_integer_value(json_array_get(columns, i));
        if (!is_column_number(number))
            return false;
        dialect->decimal_marks[number - 1] = mark;
    }
    return json_is_array(columns);
}

bool dialect_decode(json_t *object, table_dialect *dialect)
{
    const char *delimiter, *order = NULL;
    json_int_t header, time_column;
    json_t *point_columns, *comma_columns;
    if (json_unpack(object, "{sssIsIs?ssoso}", "delimiter", &delimiter, "header_record", &header,
                    "time_column", &time_column, "date_order", &order, "decimal_point_columns",
                    &point_columns, "decimal_comma_columns", &comma_columns) ||
        strlen(delimiter) != 1 || !strchr(RECORD_DELIMITERS, *delimiter) || header < 1 ||
        header > DATA_MAX_ROWS || !is_column_number(time_column))
        return false;
    *dialect = (table_dialect){.delimiter = *delimiter,
                               .header_index = (size_t)header - 1,
                               .has_time_column = true,
                               .time_column = (size_t)time_column - 1,
                               .has_dates = order};
    while (order && strcmp(order, date_order_names[dialect->date_order]) != 0)
        if (++dialect->date_order == DATE_ORDER_COUNT)
            return false;
    return decode_columns_with_mark(point_columns, '.', dialect) &&
           decode_columns_with_mark(comma_columns, ',', dialect);
}
