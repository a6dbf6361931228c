#include "harness/config/document.h"

#include "harness/util/nearest.h"
#include "harness/util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* libyaml takes time that is quadratic in the depth, and in the number of anchors. */
enum {
    DEPTH_LIMIT = 16,
    VALUE_LIMIT = 20000,
};

static void open_parser(yaml_parser_t *parser, const char *text)
{
    plim_allocated(yaml_parser_initialize(parser) ? parser : NULL);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

static int fail_at(struct plim_document *document, size_t line, const char *problem)
{
    return plim_error_set(document->err, -EINVAL, "%s:%zu: %s", document->path, line + 1, problem);
}

static const char *syntax_advice(const yaml_parser_t *parser, const char *text, const char *line)
{
    const size_t indent = strspn(line, " \t");
    if (memchr(line, '\t', indent) != NULL)
        return "; indent with spaces, not tabs";
    if (strncmp(line, "```", 3) == 0)
        return "; remove the Markdown fence";
    if (strstr(text, ":\xc2\xa0") != NULL)
        return "; a colon in this file is followed by a no-break space, not a plain one";
    if (strstr(parser->problem, "alias") != NULL ||
        (parser->context != NULL && strstr(parser->context, "alias") != NULL))
        return "; put a pattern that starts with * in quotes";
    if (strstr(parser->problem, "mapping values") != NULL)
        return "; check the indentation, and put text that holds ': ' in quotes";
    return "";
}

static int fail_syntax(struct plim_document *document, const yaml_parser_t *parser,
                       const char *text)
{
    if (parser->error == YAML_MEMORY_ERROR)
        plim_allocated(NULL);
    const bool by_offset = parser->error == YAML_READER_ERROR;
    const char *start = text;
    size_t line = 0;
    for (const char *end; (end = strchr(start, '\n')) != NULL; start = end + 1, line++) {
        if (by_offset ? (size_t)(end - text) >= parser->problem_offset
                      : line == parser->problem_mark.line)
            break;
    }
    char *context = parser->context == NULL ? plim_strdup("")
                                            : plim_format(" %s from line %zu", parser->context,
                                                          parser->context_mark.line + 1);
    char *problem = plim_format("not YAML: %s%s%s", parser->problem, context,
                                syntax_advice(parser, text, start));
    const int rc = fail_at(document, line, problem);
    free(problem);
    free(context);
    return rc;
}

struct extent {
    size_t documents;
    size_t depth;
    size_t values;
};

static const char *measure(struct extent *extent, const yaml_event_t *event)
{
    const yaml_event_type_t type = event->type;
    const bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    const bool holds = opens || (type == YAML_SCALAR_EVENT && event->data.scalar.length > 0);
    extent->documents += type == YAML_DOCUMENT_START_EVENT;
    extent->depth += opens;
    extent->depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
    if (holds && extent->documents > 1)
        return "a second document would be ignored; remove the '---' above it";
    if (extent->depth > DEPTH_LIMIT)
        return "lists and mappings are nested too deeply";
    return ++extent->values > VALUE_LIMIT ? "the file holds too many values" : NULL;
}

static int check_extent(struct plim_document *document, const char *text)
{
    yaml_parser_t parser;
    open_parser(&parser, text);
    struct extent extent = {0};
    int rc = 0;
    for (bool done = false; rc == 0 && !done;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            rc = fail_syntax(document, &parser, text);
            break;
        }
        const char *problem = measure(&extent, &event);
        if (problem != NULL)
            rc = fail_at(document, event.start_mark.line, problem);
        done = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return rc;
}

int plim_document_init(struct plim_document *document, const char *path, const char *text,
                       struct plim_error *err)
{
    *document = (struct plim_document){.path = path, .err = err};
    int rc = check_extent(document, text);
    if (rc < 0)
        return rc;
    yaml_parser_t parser;
    open_parser(&parser, text);
    if (!yaml_parser_load(&parser, &document->yaml))
        rc = fail_syntax(document, &parser, text);
    yaml_parser_delete(&parser);
    return rc;
}

void plim_document_fini(struct plim_document *document)
{
    yaml_document_delete(&document->yaml);
}

uint32_t plim_document_line(const yaml_node_t *node)
{
    return (uint32_t)node->start_mark.line + 1;
}

static const char *scalar(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

bool plim_document_is_null(const yaml_node_t *node)
{
    if (node == NULL)
        return true;
    const char *text = scalar(node);
    return text != NULL && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (*text == '\0' || strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
}

static int fail_unknown(struct plim_document *document, const yaml_node_t *key, const char *what,
                        const struct plim_yaml_field *fields, size_t count)
{
    const char *word = scalar(key) != NULL ? scalar(key) : "";
    struct plim_nearest nearest = {.word = word};
    struct plim_text known;
    FILE *out = plim_text_begin(&known);
    for (size_t i = 0; i < count; i++) {
        plim_nearest_offer(&nearest, fields[i].key);
        fprintf(out, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", fields[i].key);
    }
    char *keys = plim_text_end(&known);
    char *shown = plim_text_printable(word);
    if (nearest.best != NULL)
        plim_error_say(document->err, "unknown key '%.80s' in %s; did you mean '%s'?", shown, what,
                       nearest.best);
    else
        plim_error_say(document->err, "unknown key '%.80s' in %s, whose keys are %s", shown, what,
                       keys);
    free(shown);
    free(keys);
    return plim_document_blame(document, key);
}

int plim_document_fields(struct plim_document *document, const yaml_node_t *mapping,
                         const char *what, struct plim_yaml_field *fields, size_t count)
{
    if (mapping->type != YAML_MAPPING_NODE)
        return plim_document_fail(document, mapping,
                                  "%s must consist of keys and values, such as '%s: ...'", what,
                                  fields[0].key);
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&document->yaml, pair->key);
        size_t i = 0;
        while (i < count && !plim_text_equal(fields[i].key, scalar(key)))
            i++;
        if (i == count)
            return fail_unknown(document, key, what, fields, count);
        if (fields[i].value != NULL)
            return plim_document_fail(document, key, "'%s' is given twice in %s", fields[i].key,
                                      what);
        fields[i].value = yaml_document_get_node(&document->yaml, pair->value);
    }
    return 0;
}

/* A block scalar's line breaks become spaces, since reports quote it within a sentence. */
static char *one_line(const yaml_node_t *node)
{
    char *text = plim_calloc(node->data.scalar.length + 1, 1);
    size_t length = 0;
    bool gap = false;
    for (size_t i = 0; i < node->data.scalar.length; i++) {
        const unsigned char byte = node->data.scalar.value[i];
        if (byte == ' ' || iscntrl(byte)) {
            gap = length > 0;
            continue;
        }
        if (gap)
            text[length++] = ' ';
        text[length++] = (char)byte;
        gap = false;
    }
    return text;
}

int plim_document_text(struct plim_document *document, const struct plim_yaml_field *field,
                       char **text)
{
    *text = NULL;
    if (field->value == NULL)
        return 0;
    if (scalar(field->value) == NULL)
        return plim_document_fail(document, field->value, "'%s' takes one value, not a %s",
                                  field->key,
                                  field->value->type == YAML_MAPPING_NODE ? "mapping" : "list");
    char *line = one_line(field->value);
    if (*line == '\0' || plim_document_is_null(field->value)) {
        free(line);
        return plim_document_fail(document, field->value, "'%s' has no value", field->key);
    }
    *text = line;
    return 0;
}

size_t plim_document_count(const struct plim_yaml_field *field)
{
    const yaml_node_t *node = field->value;
    if (node != NULL && node->type == YAML_SEQUENCE_NODE)
        return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    return plim_document_is_null(node) ? 0 : 1;
}

const yaml_node_t *plim_document_item(struct plim_document *document,
                                      const struct plim_yaml_field *field, size_t index)
{
    if (field->value->type != YAML_SEQUENCE_NODE)
        return field->value;
    return yaml_document_get_node(&document->yaml, field->value->data.sequence.items.start[index]);
}
