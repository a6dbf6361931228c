#include "harness/sources/valgrind/memcheck.h"

#include "harness/symbols/installed.h"
#include "harness/symbols/names.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <errno.h>
#include <expat.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Expat 2.9 added this function, and deprecated the older one. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

#define LEAK_PREFIX "Leak_"
#define DEFINITE_LEAK LEAK_PREFIX "DefinitelyLost"
#define INDIRECT_LEAK LEAK_PREFIX "IndirectlyLost"

enum {
    OLDEST_PROTOCOL = 4,
    NEWEST_PROTOCOL = 6,
    NESTING_LIMIT = 16,
    CHUNK_SIZE = 1 << 20,
};

/* The elements that matter. All others are passed over, with what they hold. */
enum element {
    IGNORED,
    DOCUMENT,
    ROOT,
    VERSION,
    TOOL,
    STATUS,
    STATE,
    ERROR,
    FATAL_SIGNAL,
    KIND,
    WHAT,
    LONG_WHAT,
    LEAKED_BYTES,
    RELATED,
    LONG_RELATED,
    STACK,
    FRAME,
    /* The parts of a frame come last. */
    ADDRESS,
    OBJECT,
    FUNCTION,
    FOLDER,
    FILE_NAME,
    LINE,
    ELEMENT_COUNT,
};

static const struct {
    const char *name;
    enum element parent;
    enum element element;
} grammar[] = {
    {"frame", STACK, FRAME},
    {"ip", FRAME, ADDRESS},
    {"obj", FRAME, OBJECT},
    {"fn", FRAME, FUNCTION},
    {"dir", FRAME, FOLDER},
    {"file", FRAME, FILE_NAME},
    {"line", FRAME, LINE},
    {"valgrindoutput", DOCUMENT, ROOT},
    {"protocolversion", ROOT, VERSION},
    {"protocoltool", ROOT, TOOL},
    {"status", ROOT, STATUS},
    {"state", STATUS, STATE},
    {"error", ROOT, ERROR},
    {"kind", ERROR, KIND},
    {"what", ERROR, WHAT},
    {"xwhat", ERROR, LONG_WHAT},
    {"text", LONG_WHAT, WHAT},
    {"leakedbytes", LONG_WHAT, LEAKED_BYTES},
    {"auxwhat", ERROR, RELATED},
    {"xauxwhat", ERROR, LONG_RELATED},
    {"text", LONG_RELATED, RELATED},
    {"stack", ERROR, STACK},
    {"fatal_signal", ROOT, FATAL_SIGNAL},
    {"stack", FATAL_SIGNAL, STACK},
};

struct reader {
    XML_Parser parser;
    struct plim_recording *recording;
    struct plim_error *err;
    int rc;

    enum element open[NESTING_LIMIT + 1];
    size_t depth;
    char text[PLIM_MEMCHECK_TEXT_LIMIT + 1];
    size_t length;
    char *texts[ELEMENT_COUNT]; /* the latest of each element that holds only text */

    uint32_t frames[PLIM_MEMCHECK_DEPTH_LIMIT];
    uint64_t key[PLIM_MEMCHECK_DEPTH_LIMIT + 1]; /* a leak's kind, then its addresses */
    size_t frame_count;
    struct plim_memory_error error; /* the one being read */

    struct plim_intern leak_numbers;
    PLIM_VEC(struct plim_memory_error) leaks;
    size_t left_out;
    uint32_t fatal_stack;
    bool finished;
};

static const struct plim_memory_error no_error = {
    .stack = PLIM_NO_STACK, .related_stack = PLIM_NO_STACK, .bytes = NAN};

static void release(struct plim_memory_error *error)
{
    free(error->kind);
    free(error->what);
    free(error->related);
    *error = no_error;
}

static char *take_text(struct reader *reader, enum element element)
{
    char *text = reader->texts[element];
    reader->texts[element] = NULL;
    return text;
}

static void refuse(struct reader *reader, const char *problem)
{
    if (reader->rc == 0)
        reader->rc = plim_error_set(reader->err, -EINVAL, "%s", problem);
    XML_StopParser(reader->parser, XML_FALSE);
}

static void add_frame(struct reader *reader)
{
    char *const *texts = reader->texts;
    const char *address = texts[ADDRESS] != NULL ? texts[ADDRESS] : "?";
    const char *module = texts[OBJECT] != NULL ? plim_text_basename(texts[OBJECT]) : NULL;
    char *function = texts[FUNCTION] != NULL
                         ? plim_function_name(texts[FUNCTION])
                         : plim_format("%s at %s", module != NULL ? module : "code", address);
    char *path =
        texts[FILE_NAME] != NULL ? plim_source_path(texts[FOLDER], texts[FILE_NAME]) : NULL;
    const struct plim_frame frame = {
        .function = function,
        .file = path,
        .module = module,
        .line = texts[LINE] != NULL ? (uint32_t)strtoul(texts[LINE], NULL, 10) : 0,
        .installed = module != NULL && plim_binary_is_installed(texts[OBJECT]) &&
                     !plim_source_is_at_hand(path),
    };
    if (reader->frame_count < PLIM_MEMCHECK_DEPTH_LIMIT) {
        reader->frames[reader->frame_count++] =
            plim_stacks_add_frame(&reader->recording->stacks, &frame);
        reader->key[reader->frame_count] = strtoull(address, NULL, 16);
    }
    free(function);
    free(path);
    for (enum element part = ADDRESS; part < ELEMENT_COUNT; part++)
        free(take_text(reader, part));
}

/* An error's first stack is where it happened; the second belongs to the remark just before it. */
static void add_stack(struct reader *reader)
{
    struct plim_memory_error *error = &reader->error;
    const uint32_t stack =
        plim_stacks_add(&reader->recording->stacks, reader->frames, reader->frame_count);
    if (reader->open[reader->depth] == FATAL_SIGNAL) {
        reader->fatal_stack = stack;
    } else if (error->stack == PLIM_NO_STACK) {
        error->stack = stack;
    } else if (error->related == NULL && reader->texts[RELATED] != NULL) {
        error->related = take_text(reader, RELATED);
        error->related_stack = stack;
    }
}

static void keep_error(struct reader *reader, struct plim_memory_error *error)
{
    if (reader->recording->memory_errors.count < PLIM_MEMCHECK_ERROR_LIMIT) {
        *PLIM_VEC_PUSH(&reader->recording->memory_errors) = *error;
        *error = no_error;
    } else {
        reader->left_out++;
        release(error);
    }
}

/* Each leak check repeats the earlier ones. A leak has one stack, so `key` still holds it. */
static void keep_leak(struct reader *reader, struct plim_memory_error *error)
{
    char *record_number = error->what != NULL ? strstr(error->what, " in loss record ") : NULL;
    if (record_number != NULL)
        *record_number = '\0';
    reader->key[0] = strcmp(error->kind, DEFINITE_LEAK) == 0;
    const uint32_t number = plim_intern(&reader->leak_numbers, reader->key,
                                        (reader->frame_count + 1) * sizeof reader->key[0]);
    if (number == reader->leaks.count)
        PLIM_VEC_PUSH(&reader->leaks);
    release(&reader->leaks.items[number]);
    reader->leaks.items[number] = *error;
    *error = no_error;
}

static void add_error(struct reader *reader)
{
    struct plim_memory_error *error = &reader->error;
    char *bytes = take_text(reader, LEAKED_BYTES);
    char *remark = take_text(reader, RELATED);
    error->kind = take_text(reader, KIND);
    error->what = take_text(reader, WHAT);
    error->bytes = bytes != NULL ? (double)strtoull(bytes, NULL, 10) : NAN;
    if (error->related == NULL)
        error->related = plim_strdup(remark);
    free(bytes);
    free(remark);
    if (error->kind == NULL) {
        refuse(reader, "an error has no kind");
        return;
    }
    if (error->what == NULL)
        error->what = plim_strdup(error->kind);
    if (error->stack == PLIM_NO_STACK)
        error->stack = plim_stacks_add(&reader->recording->stacks, NULL, 0);
    if (!plim_text_starts_with(error->kind, LEAK_PREFIX))
        keep_error(reader, error);
    else if (strcmp(error->kind, DEFINITE_LEAK) == 0 || strcmp(error->kind, INDIRECT_LEAK) == 0)
        keep_leak(reader, error);
    release(error);
}

static void check_version(struct reader *reader)
{
    const long version = strtol(reader->text, NULL, 10);
    char *problem = plim_format("it has protocol %ld, and only %d to %d are known", version,
                                OLDEST_PROTOCOL, NEWEST_PROTOCOL);
    if (version < OLDEST_PROTOCOL || version > NEWEST_PROTOCOL)
        refuse(reader, problem);
    free(problem);
}

static void XMLCALL open_element(void *context, const char *name, const char **attributes)
{
    struct reader *reader = context;
    (void)attributes;
    const enum element parent = reader->open[reader->depth];
    enum element element = IGNORED;
    for (size_t i = 0; element == IGNORED && i < PLIM_LEN(grammar); i++) {
        if (grammar[i].parent == parent && strcmp(grammar[i].name, name) == 0)
            element = grammar[i].element;
    }
    if (reader->depth == NESTING_LIMIT || (parent == DOCUMENT && element != ROOT))
        refuse(reader, "it is not the output of Valgrind");
    else
        reader->open[++reader->depth] = element;
    reader->length = 0;
    if (element == STACK || element == ERROR)
        reader->frame_count = 0;
}

static void XMLCALL close_element(void *context, const char *name)
{
    struct reader *reader = context;
    (void)name;
    if (reader->rc < 0)
        return;
    const enum element element = reader->open[reader->depth--];
    reader->text[reader->length] = '\0';
    if (element == FRAME) {
        add_frame(reader);
    } else if (element == STACK) {
        add_stack(reader);
    } else if (element == ERROR) {
        add_error(reader);
    } else if (element != IGNORED) {
        free(reader->texts[element]);
        reader->texts[element] = plim_strdup(reader->text);
    }
    if (element == VERSION)
        check_version(reader);
    if (element == TOOL && strcmp(reader->text, "memcheck") != 0)
        refuse(reader, "it comes from another tool than Memcheck");
    reader->finished |= element == STATE && strcmp(reader->text, "FINISHED") == 0;
}

/* Undoes the reading as Latin-1, so that the text has the program's own bytes. */
static void XMLCALL add_text(void *context, const char *text, int size)
{
    struct reader *reader = context;
    const unsigned char *bytes = (const unsigned char *)text;
    for (int i = 0; i < size && reader->length < PLIM_MEMCHECK_TEXT_LIMIT; i++) {
        unsigned byte = bytes[i];
        if ((byte == 0xc2 || byte == 0xc3) && i + 1 < size)
            byte = (byte & 3U) << 6 | (bytes[++i] & 0x3fU);
        reader->text[reader->length++] = (char)byte;
    }
}

static void XMLCALL refuse_doctype(void *context, const char *name, const char *system,
                                   const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(context, "it is not the output of Valgrind");
}

/* Valgrind copies paths and arguments as they are, even where XML forbids their bytes. */
static bool feed(XML_Parser parser, const char *xml, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t length = size - done < CHUNK_SIZE ? size - done : CHUNK_SIZE;
        char *chunk = plim_allocated(XML_GetBuffer(parser, (int)length));
        for (size_t i = 0; i < length; i++, done++)
            chunk[i] =
                (char)((unsigned char)xml[done] < ' ' && xml[done] != '\n' ? ' ' : xml[done]);
        if (XML_ParseBuffer(parser, (int)length, XML_FALSE) != XML_STATUS_OK)
            return false;
    }
    return true;
}

static int parse(struct reader *reader, const char *xml, size_t size)
{
    XML_Parser parser = reader->parser;
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
    const bool too_large = size > PLIM_MEMCHECK_SIZE_LIMIT;
    const bool sound = feed(parser, xml, too_large ? PLIM_MEMCHECK_SIZE_LIMIT : size);
    const bool whole = sound && XML_Parse(parser, NULL, 0, XML_TRUE) == XML_STATUS_OK;
    if (reader->rc < 0)
        return reader->rc;
    if (!sound)
        return plim_error_set(reader->err, -EINVAL, "line %" PRIu64 ": %s",
                              (uint64_t)XML_GetCurrentLineNumber64(parser),
                              XML_ErrorString(XML_GetErrorCode(parser)));
    if (too_large)
        return plim_error_set(reader->err, -EFBIG, "it is over the limit of %s",
                              plim_show_bytes(PLIM_MEMCHECK_SIZE_LIMIT).text);
    if (!whole || !reader->finished)
        return plim_error_set(reader->err, -ENODATA, "it is cut short");
    if (reader->texts[VERSION] == NULL || reader->texts[TOOL] == NULL)
        return plim_error_set(reader->err, -EINVAL, "it names no protocol");
    return 0;
}

static int compare_leaks(const void *left, const void *right)
{
    const struct plim_memory_error *a = left;
    const struct plim_memory_error *b = right;
    const int by_kind = strcmp(a->kind, b->kind); /* definite before indirect */
    const int by_size =
        (fmax(a->bytes, 0) < fmax(b->bytes, 0)) - (fmax(a->bytes, 0) > fmax(b->bytes, 0));
    return by_kind != 0   ? by_kind
           : by_size != 0 ? by_size
                          : (a->stack > b->stack) - (a->stack < b->stack);
}

int plim_memcheck_read(const char *xml, size_t size, struct plim_recording *recording,
                       uint32_t *fatal_stack, struct plim_error *err)
{
    struct reader reader = {
        .parser = plim_allocated(XML_ParserCreate("ISO-8859-1")),
        .recording = recording,
        .err = err,
        .open = {DOCUMENT},
        .error = no_error,
        .fatal_stack = PLIM_NO_STACK,
    };
    const int rc = parse(&reader, xml, size);
    if (reader.leaks.count > 1)
        qsort(reader.leaks.items, reader.leaks.count, sizeof *reader.leaks.items, compare_leaks);
    PLIM_VEC_EACH(struct plim_memory_error, leak, &reader.leaks)
        keep_error(&reader, leak);
    if (reader.left_out > 0)
        plim_recording_note(recording, "%zu more findings of Memcheck are left out.",
                            reader.left_out);
    *fatal_stack = reader.fatal_stack;

    XML_ParserFree(reader.parser);
    for (size_t i = 0; i < ELEMENT_COUNT; i++)
        free(reader.texts[i]);
    release(&reader.error);
    plim_intern_fini(&reader.leak_numbers);
    free(reader.leaks.items);
    return rc;
}
