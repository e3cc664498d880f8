#include "data/table.h"
#include "fixture.h"

/* The column's values, separated by spaces, or the error. */
static skua_error read_source(data_source source, const char *name, bool counts)
{
    arena memory = {0};
    skua_error result = {0};
    table t;
    size_t column;
    table_dialect dialect = {0};
    string_list missing = {0};
    if (table_parse(&t, &source, &dialect, missing, (const char *[]){"time", name}, 2, &memory,
                    &result) &&
        table_find_column(&t, name, &column, &result)) {
        double *values = ARENA_NEW(&memory, double, t.rows);
        const char *list = "";
        if (column == TABLE_ABSENT) {
            table_report_missing_column(&t, name, "which is requested", &result);
        } else if (table_read_numbers(&t, column, counts, missing, values, &result)) {
            for (size_t row = 0; row < t.rows; row++)
                list = arena_printf(&memory, "%s%s%.15g", list, row ? " " : "", values[row]);
            error_record(&result, SKUA_OK, "%s", list);
        }
    }
    table_free(&t);
    arena_free(&memory);
    return result;
}

static skua_error read_column(const char *csv, const char *name, bool counts)
{
    return read_source(make_data_source("a.csv", csv), name, counts);
}

TEST(dialects_give_the_same_values)
{
    const char *forms[] = {
        "time,flow\n1,1.5\n2,NA\n3,-20\n",
        "time;flow\n1;1,5\n2;\n3;-20\n",
        "time;flow\n1;1.5\n2;NaN\n3;-20\n",
        "time\tflow\n1\t1,5\n2\t\n3\t-20",
        "\ufefftime,flow\r\n1,1.5\r\n2,#N/A\r\n3,-20\r\n",
        "time,flow\r1,1.5\r2,n/a\r3,-2e1\r",
        "\"time\",\"flow\"\n\"1\",\"1,5\"\n\"2\",\"\"\n\"3\",\" -20 \"\n",
        "time , flow\u00a0\n 1 ,\t1.5\n2, NA\n3, \"-20\"\n",
        "Flow at Aswan, 2020\n\nExported,2024-01-01\ntime,flow\n\n1,1.5\n  \n2,NA\n,\n3,-20\n,,\n",
        "Flow, by year, in the Nile\ntime;flow\n1;1,5\n2;\n3;-20\n",
        "flow\ntime,flow\n1,1.5\n2,NA\n3,-20\nSource: a gauge\n",
        "sep=;\ntime;flow\n1;1,5\n2;\n3;-20\n",
        "```csv\ntime,flow\n1,1.5\n2,NA\n3,-20\n```\n",
        "\"\",\"time\",\"flow\"\n\"1\",1,1.5\n\"2\",2,NA\n\"3\",3,-20\n",
        "\"time\"\t\"flow\"\n\"1\"\t1\t1.5\n\"2\"\t2\tNA\n\"3\"\t3\t-20\n",
        "time,r\xe9gion,flow\n1,\xe9\xff,1.5\n2,\"a,\nb\",NA\n3,5\" pipe,-20\n",
        "TIME,Flow,\n1,1.5,\n2,NA,\n3,-20,\n",
        "time,flow,remark\n1,1.5\n2,NA,dry\n3,-20\n",
        "# time,flow\n1,1.5\n2,NA\n3,-20\n",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        skua_error result = read_column(forms[i], "flow", false);
        if (strcmp(result.message, "1.5 nan -20") != 0)
            fail_msg("%s\ngave %s", forms[i], result.message);
    }
}

TEST(names_match_after_normalization)
{
    const char *cases[][2] = {
        {"cases[2]", "time,cases.1,cases.2\n1,0,7"},
        {"cases[2]", "time,cases_2,cases_22\n1,7,0"},
        {"C[1,2]", "time,C.1.2,C.12\n1,7,0"},
        {"new cases", "time,New.Cases\n1,7"},
        {"d\u00e9c\u00e8s", "time,DE\u0301C\u00c8S\n1,7"},
        {"y", "time,Y,y\n1,0,7"},
        {"s[1]", "time,S1,s11\n1,7,0"},
        {"s[1]", "time,s1,s_1\n1,0,7"},
        {"=cmd", "time,'=cmd\n1,7"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(read_column(cases[i][1], cases[i][0], false).message, "7");
}

TEST(an_ambiguous_decimal_mark_is_resolved_or_rejected)
{
    const char *settled[][2] = {
        {"time,y\n1,1.234", "1.234"},
        {"time;y\n1;1,234", "1.234"},
        {"time;y\n1;1.234\n2;0.5", "1.234 0.5"},
        {"time;y\n1;1.234\n2;0,5", "1234 0.5"},
        {"time;y;z\n1;1.234;0,5", "1234"},
        {"time,y,z\n1,\"1,234\",0.5", "1234"},
        {"time,y,z\n1,1.234,\"3,4\"", "1.234"},
    };
    for (size_t i = 0; i < sizeof settled / sizeof *settled; i++)
        assert_string_equal(read_column(settled[i][0], "y", false).message, settled[i][1]);
    assert_string_equal(read_column("time,y\n1,\"1,234\"", "y", true).message, "1234");
    assert_contains(read_column("time,y\n1,\"1,234\"", "y", false).message, "is ambiguous");
    assert_contains(read_column("time;y\n1;1.234", "y", false).message, "is ambiguous");
    assert_contains(read_column("time;y;z\n1;1,234;0.5", "y", false).message, "is ambiguous");
}

TEST(counts_may_be_large_or_logical)
{
    assert_string_equal(read_column("time,y\n1,5000000000\n2,3.0\n3,TRUE", "y", true).message,
                        "5000000000 3 1");
}

TEST(errors_name_the_location_and_the_cause)
{
    const char *cases[][2] = {
        {"", "a.csv is empty"},
        {"time,flow\n1,2\n\ntime,flow,note\n2,3,a\n", "row 2: this looks like data"},
        {"week,kind,value\n1,flow,2\n", "no column `flow`"},
        {"time,flow\n", "no rows of data under its header in row 1"},
        {"1,2\n2,3\n", "a.csv has no header"},
        {"time,flow\n\n1,2\r\n2,<5\n",
         "a.csv, row 4, column `flow`: `<5` is not a finite number. A "
         "bound"},
        {"time,note,flow\n1,\"a\nb\",2\n2,,#DIV/0!", "row 4, column `flow`: `#DIV/0!`"},
        {"time,flow\n1,2.5\n", "row 2, column `flow`: `2.5` is not an integer"},
        {"time,flow\n1,-999\n", "row 2, column `flow`: `-999` is negative"},
        {"time,flow\n1,1e17\n", "above the limit of 2^53"},
        {"time,flow\n1,Inf\n", "`Inf` is not a finite number"},
        {"time;flow\n1;2,0\n2;3.0\n", "`3.0` and `2,0` in row 2 use different decimal marks"},
        {"time,flow\n1,2,5\n2,3,5\n", "row 2: this row has 3 cells, but the header in row 1 has 2"},
        {"time,flow,rain\n1,2,3\n2,4\n", "row 3: this row has 2 cells"},
        {"time,flow\n1,2\n2", "row 3: this row has 1 cell,"},
        {"time,flow,note\n1,2,\"a\n2,3,b\n", "row 2, column 3: a quote opens here"},
        {"time,flow,note\n1,2,\"a\n2,3,\"b\"\n", "row 2, column 3: a quote opens here"},
        {"time,flow,flow\n1,2,3\n", "columns 2 (`flow`) and 3 (`flow`) could both be"},
        {"time,flwo\n1,2\n", "has `time`, `flwo`. Did you mean `flwo`?"},
        {"time flow\n1 2\n", "Separate the columns by commas"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        skua_error result = read_column(cases[i][0], "flow", true);
        assert_contains(result.message, cases[i][1]);
        assert_int_equal(result.code, SKUA_ERR_DATA);
    }
    data_source utf16 = {"a.csv", "\xff\xfet\0,\0y\0", 8};
    assert_contains(read_source(utf16, "y", false).message, "UTF-16");
}

TEST(files_past_a_limit_are_refused)
{
    text csv = {0};
    text_printf(&csv, "time,y\n");
    for (int row = 0; row <= DATA_MAX_ROWS; row++)
        text_append(&csv, "1,1\n", 4);
    assert_contains(read_column(csv.chars, "y", false).message, "limit of 1000000 rows");
    csv.length = 0;
    text_printf(&csv, "time,y\n");
    for (int column = 0; column <= DATA_MAX_COLUMNS; column++)
        text_append(&csv, "1,", 2);
    assert_contains(read_column(csv.chars, "y", false).message, "limit of 10000 columns");
    text_free(&csv);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialects_give_the_same_values),
        cmocka_unit_test(names_match_after_normalization),
        cmocka_unit_test(an_ambiguous_decimal_mark_is_resolved_or_rejected),
        cmocka_unit_test(counts_may_be_large_or_logical),
        cmocka_unit_test(errors_name_the_location_and_the_cause),
        cmocka_unit_test(files_past_a_limit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
