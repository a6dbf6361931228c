#include "harness/symbols/names.h"

#include "harness/util/memory.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

enum {
    DEMANGLED_LIMIT = 4096 /* back-references let a short symbol spell out gigabytes */
};

/* Whether compilers mark a copy of a function with the word at `text`. */
static bool is_clone_mark(const char *text)
{
    static const char *const marks[] = {"cold", "constprop", "isra",       "llvm",       "lto_priv",
                                        "part", "__uniq",    "localalias", "specialized"};
    const size_t length = strcspn(text, ".");
    for (size_t i = 0; i < PLIM_LEN(marks); i++) {
        if (strlen(marks[i]) == length && memcmp(marks[i], text, length) == 0)
            return true;
    }
    return false;
}

/* Cuts ".isra.0.cold", but leaves Go's "main.part.Read" whole. */
static void cut_clone_suffix(char *name)
{
    char *suffix = NULL;
    for (char *dot = strchr(name, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        const bool is_mark = is_clone_mark(dot + 1);
        const bool is_number = strspn(dot + 1, "0123456789") == strcspn(dot + 1, ".");
        if (is_mark && suffix == NULL && dot > name)
            suffix = dot;
        else if (!is_mark && !is_number)
            suffix = NULL;
    }
    if (suffix != NULL)
        *suffix = '\0';
}

struct demangling {
    jmp_buf full;
    size_t length;
    char text[DEMANGLED_LIMIT];
};

static void append(const char *part, size_t length, void *context)
{
    struct demangling *into = context;
    const size_t room = sizeof into->text - into->length;
    memcpy(into->text + into->length, part, length < room ? length : room);
    into->length += length < room ? length : room;
    if (length > room)
        longjmp(into->full, 1); /* libiberty has no other way to stop */
}

/* Rust goes first, as its older names are valid C++ ones too. */
static bool demangle(const char *name, struct demangling *into)
{
    if (setjmp(into->full) != 0)
        return true;
    into->length = 0;
    if (rust_demangle_callback(name, DMGL_ANSI, append, into))
        return true;
    into->length = 0;
    return cplus_demangle_v3_callback(name, DMGL_ANSI, append, into) != 0;
}

char *plim_function_name(const char *symbol)
{
    char *name = plim_memdup(symbol, strcspn(symbol, "@"));
    cut_clone_suffix(name);
    struct demangling demangled;
    if (name[0] != '_' || !demangle(name, &demangled))
        return name;
    free(name);
    return plim_memdup(demangled.text, demangled.length);
}

/* Rewrites an absolute path in place. */
static void drop_dots(char *path)
{
    char *out = path;
    for (const char *in = path; *in != '\0';) {
        const size_t length = strcspn(++in, "/");
        if (length == 2 && memcmp(in, "..", 2) == 0) {
            while (out > path && *--out != '/') {
            }
        } else if (length > 1 || (length == 1 && *in != '.')) {
            *out++ = '/';
            memmove(out, in, length);
            out += length;
        }
        in += length;
    }
    *out = '\0';
}

char *plim_source_path(const char *folder, const char *file)
{
    const bool joined = file[0] != '/' && folder != NULL && folder[0] == '/';
    char *path = joined ? plim_format("%s/%s", folder, file) : plim_strdup(file);
    if (path[0] != '/')
        return path;
    /* Past a symbolic link, only the file system knows where ".." leads. */
    char *real = strstr(path, "/../") != NULL ? realpath(path, NULL) : NULL;
    if (real != NULL) {
        free(path);
        return real;
    }
    drop_dots(path);
    return path;
}
