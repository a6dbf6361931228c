#include "harness/judge/blame/frames.h"

#include "harness/util/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* From the least fit to be blamed to the most. */
enum origin {
    ORIGIN_RUNTIME, /* the allocator, the probe, the C library or a language's runtime */
    ORIGIN_LIBRARY, /* a generic container or timer library */
    ORIGIN_WRAPPER, /* the program's own way to call the allocator */
    ORIGIN_PROGRAM,
};

enum {
    NAME_SIZE = 256
};

/* Each list holds fnmatch() patterns and ends at NULL. */
/* clang-format off */
static const char *const runtime_modules[] = {
    "libjemalloc*", "libtcmalloc*", "probe.so",  "libplimsoll.so*",
    "vgpreload_*", "libc.so*", "libc-[0-9]*", "libpthread[.-]*", "libdl[.-]*", "libstdc++*",
    "libc++*", "libgcc_s*", "ld-*.so*", "ld.so*", "linux-vdso*", NULL,
};
static const char *const runtime_functions[] = {
    "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "memalign",
    "valloc", "[mr]allocx", "imalloc*", "je_*", "_rjem_*", "prof_backtrace*", "tc_*alloc",
    "tc_new*", "tcmalloc::*", "operator new*", "__libc_*", "_start", "start_thread", "clone",
    "clone3", "runtime.*", "runtime/*", "internal/*", "__rust_*", "__rdl_*", "__rg_*", "__rustc::*",
    "*jemallocator::*", "(unknown)", NULL,
};
static const char *const library_modules[] = {
    "libplimsoll*.so*", "libglib-2*", "libgobject-2*", "libuv.so*", "libevent[-_.]*", "libev.so*",
    "libapr-1*", "libtalloc*", "libabsl_*", NULL,
};
static const char *const library_files[] = {
    "/usr/include/*", "/usr/lib/gcc/*", "*/include/c++/*", "/rustc/*", "*/uthash.h",
    "*/utarray.h", "*/khash.h", "*/kvec.h", "*/stb_ds.h", NULL,
};
static const char *const library_functions[] = {
    /* C++ and Rust */
    "std::*", "__gnu_cxx::*", "absl::*", "boost::container::*", "boost::unordered::*", "alloc::*",
    "core::*", "hashbrown::*",
    /* GLib, libuv and libevent, where they are linked in */
    "g_hash_table_*", "g_array_*", "g_ptr_array_*", "g_byte_array_*", "g_list_*", "g_slist_*",
    "g_queue_*", "g_tree_*", "g_string_*", "g_slice_*", "g_strdup*", "g_timeout_*", "uv_timer_*",
    "uv__*", "event_new", "event_add", "event_mm_*", "evbuffer_*",
    /* Redis */
    "sds[a-z]*", "sds[A-Z]*", "_sds*", "dict[A-Z]*", "_dict[A-Z]*", "listCreate", "listAddNode*",
    "listInsertNode", "listDup", "rax[A-Z]*", "quicklist[A-Z]*", "_quicklist*", "lp[A-Z]*",
    /* Go */
    "container/*", "sync.*", "slices.*", "maps.*", "strings.*", "bytes.*", "strconv.*", "fmt.*",
    "reflect.*", "time.*", "context.*", "*k8s.io/client-go/util/workqueue.*", "*k8s.io/utils/clock.*",
    "*k8s.io/apimachinery/pkg/util/sets.*", NULL,
};
static const char *const wrapper_functions[] = {
    "PyMem_*", "_PyMem_*", "PyObject_[MCR]*alloc", "_PyObject_[MCR]*alloc", "_PyObject_GC_*",
    "_PyObject_New*", "PyType_GenericAlloc", "ngx_p*alloc*", "sqlite3MemMalloc", "sqlite3Db*alloc*",
    "xasprintf", "xvasprintf", "asprintf", "vasprintf", NULL,
};

/* The words of a wrapper's name: a verb, then nothing but modifiers. */
static const char *const verbs[] = {
    "*malloc", "*calloc", "*realloc", "*reallocarray", "*memalign", "*strdup", "*strndup",
    "*memdup", "[xzep]alloc", NULL,
};
static const char *const modifiers[] = {
    "usable", "internal", "impl", "n", "array", "aligned", "zero", "zeroed", "or", "die", "abort",
    "fail", "checked", "safe", "wrapper", "no", "tcache", "raw", "nofail", "ex", NULL,
};
/* A bare "alloc" also ends the names of constructors, as in job_alloc, so it takes one of these. */
static const char *const alloc_owners[] = {
    "ngx", "apr", "mem", "memory", "pool", "arena", "slab", "heap", "safe", "checked", "must",
    "try", "raw", "aligned", "my", "sys", "os", "x", NULL,
};
/* clang-format on */

static bool listed(const char *const *patterns, const char *text)
{
    for (; text != NULL && *patterns != NULL; patterns++) {
        const char first = **patterns;
        if ((first == *text || first == '*' || first == '[') && fnmatch(*patterns, text, 0) == 0)
            return true;
    }
    return false;
}

/* GCC names its copies of a function "xmalloc.part.0", "xmalloc.cold" and so on. */
static void drop_copy_suffix(char *name)
{
    static const char *const suffixes[] = {".cold",        ".cold.*",     ".part.*", ".isra.*",
                                           ".constprop.*", ".lto_priv.*", NULL};
    char *dot = strchr(name, '.');
    if (dot != NULL && listed(suffixes, dot))
        *dot = '\0';
}

/*
 * The qualified name alone: "void std::vector<int>::push_back(int&&)" is "std::vector::push_back",
 * and Rust's "<alloc::vec::Vec<T> as Clone>::clone" is "alloc::vec::Vec".
 */
static void bare_name(const char *function, char name[NAME_SIZE])
{
    const bool rust_impl = *function == '<';
    size_t length = 0;
    int depth = 0;
    for (const char *c = function + rust_impl; *c != '\0' && length + 1 < NAME_SIZE; c++) {
        name[length] = '\0';
        const bool parameters = *c == '(' && length > 0 && c[-1] != '.' && c[-1] != ':';
        if (depth == 0 && (parameters || (rust_impl && (*c == ' ' || *c == '>'))))
            break;
        if (strchr("<[]>", *c) != NULL)
            depth += *c == '<' || *c == '[' ? 1 : -(depth > 0);
        else if (depth == 0 && *c == ' ' && !plim_text_ends_with(name, "operator"))
            length = 0;
        else if (depth == 0)
            name[length++] = *c;
    }
    name[length] = '\0';
    drop_copy_suffix(name);
}

/* Copies the next word of a snake_case or camelCase name in lower case, and gives what follows. */
static const char *next_word(const char *name, char word[NAME_SIZE])
{
    while (*name != '\0' && !isalpha((unsigned char)*name))
        name++;
    size_t length = 0;
    for (; isalpha((unsigned char)*name); name++) {
        if (length > 0 && isupper((unsigned char)*name) && islower((unsigned char)name[-1]))
            break;
        word[length++] = (char)tolower((unsigned char)*name);
    }
    word[length] = '\0';
    return name;
}

static bool named_like_wrapper(const char *name)
{
    bool verb_seen = false;
    bool owner_before = true;
    char word[NAME_SIZE];
    for (name = next_word(name, word); *word != '\0'; name = next_word(name, word)) {
        const bool verb = listed(verbs, word) || (owner_before && strcmp(word, "alloc") == 0);
        verb_seen = verb || (verb_seen && listed(modifiers, word));
        owner_before = listed(alloc_owners, word);
    }
    return verb_seen;
}

static bool named_by_user(const struct plim_frame *frame, const char *name,
                          const struct plim_strings *wrappers)
{
    PLIM_VEC_EACH(char *const, pattern, wrappers) {
        if (fnmatch(*pattern, frame->function, 0) == 0 || fnmatch(*pattern, name, 0) == 0 ||
            plim_path_matches(*pattern, frame->file) || plim_path_matches(*pattern, frame->module))
            return true;
    }
    return false;
}

static enum origin origin_of(const struct plim_frame *frame, const struct plim_strings *wrappers)
{
    char name[NAME_SIZE] = {0};
    bare_name(frame->function, name);
    if (plim_frame_in_host(frame) || listed(runtime_modules, plim_frame_module(frame)) ||
        listed(runtime_functions, name))
        return ORIGIN_RUNTIME;
    if (listed(library_modules, plim_frame_module(frame)) || listed(library_files, frame->file) ||
        listed(library_functions, name))
        return ORIGIN_LIBRARY;
    if (listed(wrapper_functions, name) || named_like_wrapper(name) ||
        named_by_user(frame, name, wrappers))
        return ORIGIN_WRAPPER;
    return ORIGIN_PROGRAM;
}

/* The innermost frame of the program; failing that its outermost wrapper, or a library's frame. */
static uint32_t frame_to_blame(const struct plim_stack *stack, const enum origin *origins)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < stack->depth && origins[stack->frames[best]] != ORIGIN_PROGRAM; i++) {
        const enum origin origin = origins[stack->frames[i]];
        if (origin > origins[stack->frames[best]] || origin == ORIGIN_WRAPPER)
            best = i;
    }
    return best;
}

void plim_blame_stacks(struct plim_stacks *stacks, const struct plim_strings *wrappers)
{
    enum origin *origins = plim_calloc(stacks->frames.count, sizeof *origins);
    for (size_t i = 0; i < stacks->frames.count; i++)
        origins[i] = origin_of(&stacks->frames.items[i], wrappers);
    PLIM_VEC_EACH(struct plim_stack, stack, &stacks->stacks)
        stack->blamed = frame_to_blame(stack, origins);
    free(origins);
}

const char *plim_blame_queue_call(const struct plim_stacks *stacks, uint32_t stack)
{
    for (uint32_t i = stacks->stacks.items[stack].blamed; i-- > 0;) {
        const struct plim_frame *frame = plim_stacks_frame(stacks, stack, i);
        const char *module = plim_frame_module(frame);
        if (module != NULL && plim_text_starts_with(module, "libplimsoll-queues"))
            return frame->function;
    }
    return NULL;
}
