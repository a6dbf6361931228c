#include "harness/sources/scrape/prometheus.h"

#include "harness/util/text.h"
#include "harness/util/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct span {
    const char *start;
    size_t length;
};

struct label {
    struct span name;
    struct span value; /* with its quotes and escapes */
};

struct parser {
    struct plim_page *page;
    struct plim_intern families;
    PLIM_VEC(enum plim_metric_type) types; /* by the number of the family */
    PLIM_VEC(struct label) labels;         /* of the present line */
    char *line;
    char *series; /* both have room for the longest line */
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r");
}

/* With its quotes; empty if there is none. */
static struct span read_quoted(const char **at)
{
    const char *start = *at;
    const char *end = start + (*start == '"');
    while (*start == '"' && *end != '"' && *end != '\0')
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    if (*start != '"' || *end != '"')
        return (struct span){start, 0};
    *at = skip_blanks(end + 1);
    return (struct span){start, (size_t)(end + 1 - start)};
}

/* A name in quotes may hold any character. */
static struct span read_name(const char **at)
{
    if (**at == '"') {
        const struct span quoted = read_quoted(at);
        return quoted.length > 2 ? (struct span){quoted.start + 1, quoted.length - 2}
                                 : (struct span){quoted.start, 0};
    }
    struct span name = {*at, 0};
    while (!isdigit((unsigned char)*name.start) &&
           (isalnum((unsigned char)**at) || **at == '_' || **at == ':'))
        ++*at;
    name.length = (size_t)(*at - name.start);
    *at = skip_blanks(*at);
    return name;
}

static bool equals(struct span span, const char *word)
{
    return span.length == strlen(word) && memcmp(span.start, word, span.length) == 0;
}

static void read_comment(struct parser *parser, const char *at)
{
    at = skip_blanks(at);
    if (!equals(read_name(&at), "TYPE"))
        return;
    const struct span family = read_name(&at);
    const struct span type = read_name(&at);
    if (equals(type, "untyped") || equals(type, "unknown") || type.length == 0)
        return;
    if (plim_intern(&parser->families, family.start, family.length) == parser->types.count)
        *PLIM_VEC_PUSH(&parser->types) = equals(type, "gauge")     ? PLIM_METRIC_GAUGE
                                         : equals(type, "counter") ? PLIM_METRIC_COUNTER
                                                                   : PLIM_METRIC_OTHER;
}

static const enum plim_metric_type *stated_type(const struct parser *parser, const char *family,
                                                size_t length)
{
    uint32_t number = 0;
    return plim_intern_find(&parser->families, family, length, &number)
               ? &parser->types.items[number]
               : NULL;
}

static enum plim_metric_type type_of(const struct parser *parser, const char *name)
{
    static const struct {
        const char *suffix;
        enum plim_metric_type untyped;
    } parts[] = {
        {"_total", PLIM_METRIC_COUNTER}, {"_bucket", PLIM_METRIC_OTHER},
        {"_sum", PLIM_METRIC_OTHER},     {"_count", PLIM_METRIC_GAUGE},
        {"_created", PLIM_METRIC_GAUGE}, {"_info", PLIM_METRIC_GAUGE},
    };
    const enum plim_metric_type *stated = stated_type(parser, name, strlen(name));
    for (size_t i = 0; stated == NULL && i < PLIM_LEN(parts); i++) {
        if (!plim_text_ends_with(name, parts[i].suffix))
            continue;
        stated = stated_type(parser, name, strlen(name) - strlen(parts[i].suffix));
        if (stated == NULL || *stated == PLIM_METRIC_GAUGE)
            return parts[i].untyped;
        return parts[i].untyped == PLIM_METRIC_COUNTER ? PLIM_METRIC_COUNTER : PLIM_METRIC_OTHER;
    }
    return stated != NULL ? *stated : PLIM_METRIC_GAUGE;
}

/* A metric whose name needs quotes stands among its labels. */
static bool read_labels(struct parser *parser, const char **at, struct span *metric)
{
    for (*at = skip_blanks(*at + 1); **at != '}'; *at = skip_blanks(*at + (**at == ','))) {
        struct label label = {.name = read_name(at)};
        if (label.name.length > 0 && **at != '=' && metric->length == 0) {
            *metric = label.name;
            continue;
        }
        if (label.name.length == 0 || **at != '=')
            return false;
        *at = skip_blanks(*at + 1);
        label.value = read_quoted(at);
        if (label.value.length == 0 || (**at != ',' && **at != '}'))
            return false;
        *PLIM_VEC_PUSH(&parser->labels) = label;
    }
    *at = skip_blanks(*at + 1);
    return true;
}

static int compare_labels(const void *left, const void *right)
{
    const struct span *a = &((const struct label *)left)->name;
    const struct span *b = &((const struct label *)right)->name;
    const int order = memcmp(a->start, b->start, a->length < b->length ? a->length : b->length);
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

/* Never longer than the line that it came from. Gives its length. */
static size_t spell_series(struct parser *parser, struct span name)
{
    char *end = mempcpy(parser->series, name.start, name.length);
    if (parser->labels.count > 1)
        qsort(parser->labels.items, parser->labels.count, sizeof(struct label), compare_labels);
    for (size_t i = 0; i < parser->labels.count; i++) {
        const struct label *label = &parser->labels.items[i];
        *end++ = i == 0 ? '{' : ',';
        end = mempcpy(end, label->name.start, label->name.length);
        *end++ = '=';
        end = mempcpy(end, label->value.start, label->value.length);
    }
    if (parser->labels.count > 0)
        *end++ = '}';
    return (size_t)(end - parser->series);
}

/* A timestamp and an exemplar may follow the value. */
static bool read_value(const char *at, double *value)
{
    char *end = NULL;
    *value = strtod(at, &end);
    if (end == at || (*end != '\0' && skip_blanks(end) == end))
        return false;
    at = skip_blanks(end);
    at = skip_blanks(at + strspn(at, "0123456789+-.e"));
    return *at == '\0' || *at == '#';
}

static bool read_sample(struct parser *parser, const char *at)
{
    struct plim_page *page = parser->page;
    struct span name = read_name(&at);
    double value = 0;
    parser->labels.count = 0;
    if ((*at == '{' && !read_labels(parser, &at, &name)) || name.length == 0 ||
        !read_value(at, &value))
        return false;
    const uint32_t number = plim_intern(&page->series, parser->series, spell_series(parser, name));
    if (number < page->metrics.count)
        return true; /* Prometheus, too, keeps the first of two */
    const uint32_t name_number = plim_intern(&page->names, name.start, name.length);
    const char *kept_name = page->names.keys.items[name_number].bytes;
    *PLIM_VEC_PUSH(&page->metrics) = (struct plim_page_metric){
        kept_name, page->series.keys.items[number].bytes, type_of(parser, kept_name), value};
    return true;
}

static int read_line(struct parser *parser, struct span line, size_t number, struct plim_error *err)
{
    if (line.length > PLIM_PAGE_LINE_LIMIT)
        return plim_error_set(err, -EFBIG, "line %zu is over the limit of %s", number,
                              plim_show_bytes(PLIM_PAGE_LINE_LIMIT).text);
    *(char *)mempcpy(parser->line, line.start, line.length) = '\0';
    const char *at = skip_blanks(parser->line);
    if (*at == '#')
        read_comment(parser, at + 1);
    else if (strlen(parser->line) < line.length || (*at != '\0' && !read_sample(parser, at)))
        return plim_error_set(err, -EINVAL, "line %zu is not a metric with a value", number);
    if (parser->page->metrics.count + parser->types.count > PLIM_PAGE_SERIES_LIMIT)
        return plim_error_set(err, -EFBIG, "it is over the limit of %s series",
                              plim_show_number(PLIM_PAGE_SERIES_LIMIT).text);
    return 0;
}

int plim_page_parse(const char *text, size_t size, struct plim_page *page, struct plim_error *err)
{
    *page = (struct plim_page){0};
    const size_t room = (size < PLIM_PAGE_LINE_LIMIT ? size : PLIM_PAGE_LINE_LIMIT) + 1;
    struct parser parser = {page, .line = plim_calloc(room, 1), .series = plim_calloc(room, 1)};
    int rc = 0;
    for (size_t at = 0, number = 1; rc == 0 && at < size; number++) {
        const char *end = memchr(text + at, '\n', size - at);
        const struct span line = {text + at, end != NULL ? (size_t)(end - text) - at : size - at};
        rc = read_line(&parser, line, number, err);
        at += line.length + 1;
    }
    plim_intern_fini(&parser.families);
    free(parser.types.items);
    free(parser.labels.items);
    free(parser.line);
    free(parser.series);
    if (rc == 0 && page->metrics.count == 0)
        return plim_error_set(err, -ENODATA, "it holds no metrics");
    return rc;
}

void plim_page_fini(struct plim_page *page)
{
    free(page->metrics.items);
    plim_intern_fini(&page->series);
    plim_intern_fini(&page->names);
    *page = (struct plim_page){0};
}

double plim_page_value(const struct plim_page *page, const char *series)
{
    uint32_t number = 0;
    return plim_intern_find(&page->series, series, strlen(series), &number)
               ? page->metrics.items[number].value
               : NAN;
}
