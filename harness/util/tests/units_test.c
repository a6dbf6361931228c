#include "harness/util/units.h"

#include "harness/testing/testing.h"

#include <math.h>

struct reading {
    const char *text;
    double want; /* NAN if it must be refused */
};

struct showing {
    double value;
    const char *want;
};

static void check_readings(int (*parse)(const char *, double *, struct plim_error *),
                           const struct reading *cases, size_t count)
{
    for (const struct reading *c = cases; c < cases + count; c++) {
        struct plim_error err = {""};
        double got = 0;
        const int rc = parse(c->text, &got, &err);
        if (isnan(c->want) ? rc == 0 : rc != 0 || !(fabs(got - c->want) <= fabs(c->want) * 1e-12))
            fail_msg("'%s' gives %g (%s), want %g", c->text, got, err.message, c->want);
        if (rc != 0)
            assert_contains(err.message, c->text);
    }
}

static void check_showings(struct plim_shown (*show)(double), const struct showing *cases,
                           size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(show(cases[i].value).text, cases[i].want);
}

static void sizes_are_read_as_people_type_them(void **state)
{
    static const struct reading cases[] = {
        {"4096", 4096},
        {"64k", 65536},
        {"64K", 65536},
        {"1.5 MiB", 1572864},
        {"512Mi", 0x1p29},
        {"2 GB", 2e9},
        {"2gb", 2e9},
        {" 48 bytes ", 48},
        {".5k", 512},
        {"1,024 B", 1024},
        {"1e3", 1000},
        {"0", 0},
        {"1.5\xc2\xa0MiB", 1572864},
        {"", NAN},
        {"k", NAN},
        {"-1", NAN},
        {"1,5 MiB", NAN},
        {"0,500", NAN},
        {"1234,567", NAN},
        {"1 MiB 2", NAN},
        {"0x10", NAN},
        {"inf", NAN},
        {"nan", NAN},
        {"1e999", NAN},
        {"5 -", NAN},
        {"1.2.3", NAN},
        {"64 parsecs", NAN},
        {".", NAN},
    };
    (void)state;
    check_readings(plim_parse_size, cases, PLIM_LEN(cases));
}

static void durations_need_a_unit_and_add_up(void **state)
{
    static const struct reading cases[] = {
        {"90s", 90},
        {"1h30m", 5400},
        {"1 h 30 min", 5400},
        {"250 ms", 0.25},
        {"2 days", 172800},
        {"1.5h", 5400},
        {"10\xc2\xb5s", 1e-5},
        {"1w", 604800},
        {"0", 0},
        {"90", NAN},
        {"1h30", NAN},
        {"", NAN},
        {"-5s", NAN},
        {"s", NAN},
        {"1:30", NAN},
        {"1,5h", NAN},
        {"5s!", NAN},
        {"000000000000000000000000000000000000000000000000001s", NAN},
    };
    (void)state;
    check_readings(plim_parse_duration, cases, PLIM_LEN(cases));
}

static void numbers_take_signs_and_percentages(void **state)
{
    static const struct reading cases[] = {
        {"0.3", 0.3},  {"-2", -2},   {"+2", 2},    {"1e-3", 0.001}, {"10k", 1e4}, {"30%", 0.3},
        {"30 %", 0.3}, {"--2", NAN}, {"0,3", NAN}, {"%", NAN},      {"1e", NAN},
    };
    (void)state;
    check_readings(plim_parse_number, cases, PLIM_LEN(cases));
}

static int parse_count(const char *text, double *value, struct plim_error *err)
{
    uint64_t count = 0;
    const int rc = plim_parse_count(text, &count, err);
    *value = (double)count;
    return rc;
}

static void counts_are_whole_and_keep_all_their_bits(void **state)
{
    static const struct reading cases[] = {
        {"400000", 4e5}, {"400,000", 4e5}, {"400_000", 4e5}, {"400k", 4e5},
        {"1e6", 1e6},    {"2M", 2e6},      {"1.1k", 1100},   {"8.2M", 8.2e6},
        {"0", 0},        {"1.5", NAN},     {"1e-9", NAN},    {"-1", NAN},
        {"100%", NAN},   {"4,00", NAN},    {"1e30", NAN},    {"18446744073709551616", NAN},
    };
    (void)state;
    check_readings(parse_count, cases, PLIM_LEN(cases));
    struct plim_error err;
    uint64_t count = 0;
    assert_int_equal(plim_parse_count("18446744073709551615", &count, &err), 0);
    assert_true(count == UINT64_MAX);
}

static void quantities_are_shown_in_the_unit_that_they_round_to(void **state)
{
    static const struct showing numbers[] = {
        {0.002134, "0.00213"},  {48, "48"},        {48.5, "48.5"}, {99.96, "100"},
        {1234567, "1,234,567"}, {-1234, "-1,234"}, {-0.0, "0"},    {NAN, "?"},
    };
    static const struct showing sizes[] = {
        {0.016, "0.016 B"}, {1023, "1,023 B"}, {1572864, "1.5 MiB"},
        {1048570, "1 MiB"}, {-2048, "-2 KiB"},
    };
    static const struct showing durations[] = {
        {0, "0 s"},           {0.25, "250 ms"}, {0.9999, "1 s"},
        {12, "12 s"},         {59.99, "1 min"}, {3599.9, "1 h"},
        {5400, "1 h 30 min"}, {86399, "1 d"},   {2e-6, "2 \xc2\xb5s"},
        {INFINITY, "? s"},
    };
    (void)state;
    check_showings(plim_show_number, numbers, PLIM_LEN(numbers));
    check_showings(plim_show_bytes, sizes, PLIM_LEN(sizes));
    check_showings(plim_show_duration, durations, PLIM_LEN(durations));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_type_them),
        cmocka_unit_test(durations_need_a_unit_and_add_up),
        cmocka_unit_test(numbers_take_signs_and_percentages),
        cmocka_unit_test(counts_are_whole_and_keep_all_their_bits),
        cmocka_unit_test(quantities_are_shown_in_the_unit_that_they_round_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
