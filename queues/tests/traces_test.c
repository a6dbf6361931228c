/* Replays every trace under $PLIMSOLL_TRACES or traces/, each as a test of its own. */
#include "queues/tests/replay.h"

#include <ftw.h>

#define LINE_MAX_BYTES 4096

const char *next_word(struct line *line)
{
    const char *word = strsep(&line->rest, " ");
    assert_non_null(word);
    return word;
}

int64_t next_number(struct line *line)
{
    char *end = NULL;
    const char *word = next_word(line);
    int64_t number = strtoll(word, &end, 10);
    if (end == word || *end != '\0')
        fail_msg("'%s' is not a number", word);
    return number;
}

int64_t next_option(struct line *line)
{
    int64_t number = next_number(line);
    return number != 0 ? number : -1;
}

bool is(const struct line *line, const char *verb)
{
    return strcmp(line->verb, verb) == 0;
}

struct trace {
    const char *path;
    FILE *file;
    size_t line_number;
    char text[LINE_MAX_BYTES];
    const struct family *family;
    int64_t tolerance_ns;
    struct plim_clock *clock;
};

static struct line read_line(struct trace *trace)
{
    do {
        if (fgets(trace->text, sizeof trace->text, trace->file) == NULL)
            fail_msg("%s: ends before its 'end' line", trace->path);
        trace->line_number++;
        trace->text[strcspn(trace->text, "\r\n")] = '\0';
    } while (trace->text[0] == '#' || trace->text[0] == '\0');

    struct line line = {.rest = trace->text};
    line.verb = next_word(&line);
    return line;
}

static bool has_quirk(struct trace *trace)
{
    struct line line = read_line(trace);
    while (!is(&line, "begin") && !is(&line, "quirk"))
        line = read_line(trace);
    rewind(trace->file);
    trace->line_number = 0;
    return is(&line, "quirk");
}

static const struct family *read_family(struct trace *trace)
{
    static const struct family *const families[] = {&limiter_family, &workqueue_family,
                                                    &fifo_family, &kubesched_family};
    struct line line = read_line(trace);
    assert_string_equal(line.verb, "family");
    line.verb = next_word(&line);
    size_t i = 0;
    while (i + 1 < ARRAY_LEN(families) && !is(&line, families[i]->name))
        i++;
    assert_string_equal(line.verb, families[i]->name);
    return families[i];
}

static void read_settings(struct trace *trace)
{
    for (struct line line = read_line(trace); !is(&line, "begin"); line = read_line(trace)) {
        if (is(&line, "tolerance"))
            trace->tolerance_ns = next_number(&line);
        else if (!is(&line, "seed") && !trace->family->setting(&line))
            fail_msg("%s:%zu: unknown setting '%s'", trace->path, trace->line_number, line.verb);
    }
}

/* Word for word, but a delay (the first word, if `is_delay`) and a deadline have the tolerance. */
static bool answers_agree(const char *got, const char *want, bool is_delay, int64_t tolerance_ns)
{
    for (; *got != '\0' && *want != '\0'; is_delay = false) {
        size_t got_len = strcspn(got, " ");
        size_t want_len = strcspn(want, " ");
        size_t prefix = strncmp(got, "next=", 5) == 0 && strncmp(want, "next=", 5) == 0 ? 5 : 0;
        if (is_delay || prefix > 0) {
            uint64_t a = strtoull(got + prefix, NULL, 10);
            uint64_t b = strtoull(want + prefix, NULL, 10);
            if ((a > b ? a - b : b - a) > (uint64_t)tolerance_ns)
                return false;
        } else if (got_len != want_len || memcmp(got, want, got_len) != 0) {
            return false;
        }
        got += got_len + (got[got_len] == ' ');
        want += want_len + (want[want_len] == ' ');
    }
    return *got == *want;
}

static void replay_call(struct trace *trace, struct line *line)
{
    const char *arrow = line->rest != NULL ? strstr(line->rest, "=> ") : NULL;
    const char *want = arrow != NULL ? arrow + 3 : "(no answer)";
    char got[LINE_MAX_BYTES];
    FILE *answer = fmemopen(got, sizeof got, "w");
    assert_non_null(answer);

    if (is(line, "advance"))
        assert_ok(plim_clock_advance(trace->clock, next_number(line)));
    else if (!trace->family->call(line, answer))
        fail_msg("%s:%zu: unknown call '%s'", trace->path, trace->line_number, line->verb);
    fputs(ftell(answer) == 0 ? "ok | " : " | ", answer);
    trace->family->print_state(answer);
    assert_ok(fclose(answer));

    if (!answers_agree(got, want, is(line, "when") || is(line, "addlimited"), trace->tolerance_ns))
        fail_msg("%s:%zu: %s\n  got  %s\n  want %s", trace->path, trace->line_number, line->verb,
                 got, want);
}

static size_t replayed;

static void replay(void **state)
{
    struct trace trace = {.path = *state, .file = fopen(*state, "r")};
    assert_non_null(trace.file);
    if (has_quirk(&trace)) {
        fclose(trace.file);
        skip();
        return;
    }
    trace.family = read_family(&trace);
    read_settings(&trace);
    assert_ok(plim_clock_create_virtual(&trace.clock));
    trace.family->begin(trace.clock);

    int64_t calls = 0;
    struct line line = read_line(&trace);
    for (; !is(&line, "end"); line = read_line(&trace), calls++)
        replay_call(&trace, &line);
    assert_int_equal(next_number(&line), calls);

    trace.family->end();
    plim_clock_destroy(trace.clock);
    fclose(trace.file);
    replayed++;
}

static struct CMUnitTest *tests;
static size_t test_count;

static int add_test(const char *path, const struct stat *status, int type)
{
    (void)status;
    const char *extension = strrchr(path, '.');
    if (type != FTW_F || extension == NULL || strcmp(extension, ".trace") != 0)
        return 0;
    struct CMUnitTest *more = reallocarray(tests, test_count + 1, sizeof *tests);
    if (more == NULL)
        return -1;
    tests = more;
    char *copy = strdup(path);
    tests[test_count++] =
        (struct CMUnitTest){.name = copy, .test_func = replay, .initial_state = copy};
    return copy != NULL ? 0 : -1;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct CMUnitTest *)a)->name, ((const struct CMUnitTest *)b)->name);
}

int main(void)
{
    const char *folder = getenv("PLIMSOLL_TRACES");
    if (folder == NULL || folder[0] == '\0')
        folder = PLIM_SOURCE_DIR "/queues/tests/traces";
    if (ftw(folder, add_test, 16) != 0 || test_count == 0) {
        fprintf(stderr, "cannot find any .trace file under '%s'\n", folder);
        return 1;
    }
    qsort(tests, test_count, sizeof *tests, by_name);
    int failed = _cmocka_run_group_tests("traces", tests, test_count, NULL, NULL);
    return failed != 0 || replayed == 0;
}
