#include "data/matrix.h"
#include "fixture.h"

/* The names and the rows, or the error. */
static skua_error read_matrix(const char *csv)
{
    arena memory = {0};
    skua_error result;
    matrix m;
    data_source source = make_data_source("m.csv", csv);
    if (matrix_parse(&source, &memory, &m, &result)) {
        const char *shown = "";
        for (size_t j = 0; m.names && j < m.columns; j++)
            shown = arena_printf(&memory, "%s%s:", shown, m.names[j]);
        for (size_t i = 0; i < m.rows * m.columns; i++)
            shown = arena_printf(&memory, "%s%c%g", shown, i % m.columns ? ' ' : '|', m.values[i]);
        error_record(&result, SKUA_OK, "%s", shown);
    }
    arena_free(&memory);
    return result;
}

TEST(headers_and_labels_are_not_values)
{
    const char *cases[][2] = {
        {"2,0.5\n1,3\n", "|2 0.5|1 3"},
        {"\ufeff2;0,5;\r\n1;3;\r\n", "|2 0.5|1 3"},
        {"2\t0,5\n1\t3", "|2 0.5|1 3"},
        {"2,\t0.5\n1,\t3", "|2 0.5|1 3"},
        {"Contacts\n\n2,0.5\n1,3\n", "|2 0.5|1 3"},
        {"a,b\n2,0.5\n1,3\n", "a:b:|2 0.5|1 3"},
        {"age,0-4,5+\n0-4,2,0.5\n5+,1,3\n", "0-4:5+:|2 0.5|1 3"},
        {"\"\",\"V1\",\"V2\"\n\"1\",2,0.5\n\"2\",1,3\n", "V1:V2:|2 0.5|1 3"},
        {"\"V1\"\t\"V2\"\n\"1\"\t2\t0.5\n\"2\"\t1\t3\n", "V1:V2:|2 0.5|1 3"},
        {",0,1\n0,2,0.5\n1,1,3\n", "0:1:|2 0.5|1 3"},
        {"age,0,5\n0,2,0.5\n5,1,3\n", "0:5:|2 0.5|1 3"},
        {"young,2,0.5\nold,1,3\n", "|2 0.5|1 3"},
        {"x\n1\n2\n", "x:|1|2"},
        {"1,2,3", "|1 2 3"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(read_matrix(cases[i][0]).message, cases[i][1]);
}

TEST(a_typo_is_not_read_as_a_header_or_label)
{
    const char *cases[][2] = {
        {"2,O.5\n1,3\n", "m.csv, row 1, column 2: `O.5`"},
        {"z,0.5\n1,3\n", "m.csv, row 1, column 1: `z`"},
        {",0.5\n1,3\n", "row 1, column 1: a matrix cannot have a missing value"},
        {"2,NA\n1,3\n", "row 1, column 2: a matrix cannot have a missing value"},
        {"NA,NA\n1,3\n", "row 1, column 1: a matrix cannot have a missing value"},
        {"2,0.5\n1\n", "row 2: this row has 1 cell"},
        {"0,1\n2,0.5\n1,3\n", "could be the columns' names"},
        {",b,a\na,2,0.5\nb,1,3\n", "row 2: `a` is number 1 among the rows but 2"},
        {"", "contains no numbers"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(read_matrix(cases[i][0]).message, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_and_labels_are_not_values),
        cmocka_unit_test(a_typo_is_not_read_as_a_header_or_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
