/* Compiles a library, loads it, and asks for the frames at a real return address in it. */
#include "harness/symbols/symbols.h"

#include "harness/symbols/elf_file.h"
#include "harness/testing/testing.h"
#include "harness/util/text.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIXTURES PLIM_SOURCE_DIR "/harness/symbols/tests/fixtures"

struct loaded {
    char path[4096];
    uint8_t build_id[64];
    struct plim_module module;
    struct plim_mapping mapping;
    uint64_t address;
};

static struct plim_recording recording;

static int find_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct loaded *loaded = data;
    const uint64_t page = (uint64_t)getpagesize() - 1;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uint64_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || loaded->address - start >= segment->p_memsz)
            continue;
        assert_non_null(realpath(info->dlpi_name, loaded->path));
        loaded->mapping = (struct plim_mapping){.path = loaded->path,
                                                .start = start & ~page,
                                                .end = (start + segment->p_memsz + page) & ~page,
                                                .offset = segment->p_offset & ~page};
        loaded->module = (struct plim_module){.path = loaded->path,
                                              .start = start,
                                              .end = start + segment->p_memsz,
                                              .bias = info->dlpi_addr};
        return 1;
    }
    return 0;
}

/* The source is named by a relative path, as build systems name it. */
static void compile(const char *compiler)
{
    plim_test_expect(0,
                     "mkdir -p build && cp '" FIXTURES "/calls.c' . && cd build && "
                     "%s -O2 -shared -fPIC -Wl,--build-id ../calls.c -o ../libcalls.so",
                     compiler);
}

static void load(const char *compiler, struct loaded *loaded)
{
    compile(compiler);
    void *library = dlopen("./libcalls.so", RTLD_NOW);
    assert_non_null(library);
    uintptr_t (*entry)(void) = (uintptr_t(*)(void))(uintptr_t)dlsym(library, "entry");
    loaded->address = entry();
    assert_int_equal(dl_iterate_phdr(find_module, loaded), 1);
    dlclose(library); /* so every test also shows that an unloaded library resolves */

    struct plim_elf *file = NULL;
    assert_int_equal(plim_elf_open(loaded->path, &file), 0);
    memcpy(loaded->build_id, file->build_id.bytes, file->build_id.size);
    loaded->module.build_id = loaded->build_id;
    loaded->module.build_id_size = file->build_id.size;
    plim_elf_close(file);
}

static struct plim_symbols *begin(const struct plim_symbol_search *search)
{
    plim_recording_fini(&recording);
    plim_recording_init(&recording, "test");
    struct plim_symbols *symbols = plim_symbols_create(&recording);
    if (search != NULL)
        plim_symbols_search(symbols, search);
    return symbols;
}

static void resolve_module(const struct loaded *loaded, const struct plim_symbol_search *search)
{
    struct plim_symbols *symbols = begin(search);
    plim_symbols_add_module(symbols, &loaded->module);
    assert_int_equal(plim_symbols_stack(symbols, &loaded->address, 1), 0);
    plim_symbols_destroy(symbols);
}

static void resolve_mapping(const struct loaded *loaded, const struct plim_symbol_search *search)
{
    struct plim_symbols *symbols = begin(search);
    uint64_t address = loaded->address;
    plim_symbols_add_mapping(symbols, &loaded->mapping);
    plim_symbols_vet(symbols, &address, 1);
    assert_int_equal(plim_symbols_stack(symbols, &address, 1), 0);
    plim_symbols_destroy(symbols);
}

static const struct plim_frame *frame(uint32_t position)
{
    return plim_stacks_frame(&recording.stacks, 0, position);
}

static uint32_t marked_line(const char *function)
{
    const char *source = plim_test_read("calls.c");
    char *mark = plim_format("/* in %s */", function);
    const char *end = strstr(source, mark);
    free(mark);
    uint32_t line = 1;
    for (const char *at = source; at < end; at++)
        line += *at == '\n';
    return line;
}

static void expect_lines(const char *how, const char *scope)
{
    static const char *const functions[] = {"inner", "outer"};
    char source[4096];
    assert_non_null(realpath("calls.c", source));
    for (uint32_t i = 0; i < PLIM_LEN(functions); i++) {
        const struct plim_frame *got = frame(recording.stacks.stacks.items[0].depth > i ? i : 0);
        char *name = plim_format("%s%s", scope, functions[i]);
        if (strcmp(got->function, name) != 0 || !plim_text_equal(got->file, source) ||
            got->line != marked_line(functions[i]))
            fail_msg("%s: frame %u is %s at %s:%u", how, i, got->function, got->file, got->line);
        assert_string_equal(got->module, "libcalls.so");
        free(name);
    }
}

static void expect_offset(const char *note)
{
    assert_contains(frame(0)->function, "libcalls.so+0x");
    assert_null(frame(0)->file);
    assert_int_equal(recording.notes.count, note != NULL);
    if (note != NULL)
        assert_contains(recording.notes.items[0], note);
}

static void try_builds(const char *compiler, const char *const *flags)
{
    plim_test_need(compiler);
    for (; *flags != NULL; flags++) {
        char *command = plim_format("%s %s", compiler, *flags);
        struct loaded loaded;
        load(command, &loaded);
        resolve_module(&loaded, NULL);
        expect_lines(command, strstr(*flags, "c++") ? "store::(anonymous namespace)::" : "");
        assert_int_equal(recording.notes.count, 0);
        free(command);
    }
}

static void gcc_inlines_have_their_lines(void **state)
{
    (void)state;
    try_builds("gcc", (const char *[]){"-gdwarf-4", "-gdwarf-5", "-g -gz", "-g -flto",
                                       "-g -gsplit-dwarf", "-g -ffunction-sections", NULL});
}

static void clang_inlines_have_their_lines(void **state)
{
    (void)state;
    try_builds("clang", (const char *[]){"-gdwarf-4", "-gdwarf-5", "-g -ffunction-sections",
                                         "-g -x c++", NULL});
}

static void cxx_functions_without_linkage_names_have_their_scopes(void **state)
{
    (void)state;
    try_builds("g++", (const char *[]){"-g -x c++", NULL});
}

static void without_dwarf_a_symbol_names_it_only_from_within(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc", &loaded);
    resolve_module(&loaded, NULL);
    assert_string_equal(frame(0)->function, "outer");

    /* The exported `entry` is still there, and near. */
    plim_test_expect(0, "cp libcalls.so whole.so && strip libcalls.so");
    resolve_module(&loaded, NULL);
    expect_offset(NULL);
    const char *offset = strchr(frame(0)->function, '+') + 1;
    assert_contains(plim_test_expect(0, "addr2line -f -e whole.so %s", offset).out, "outer");
}

static void a_debug_file_is_found_by_its_link_if_it_belongs(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g", &loaded);
    plim_test_expect(0, "objcopy --only-keep-debug libcalls.so x.debug && "
                        "objcopy --strip-all --add-gnu-debuglink=x.debug libcalls.so");
    resolve_module(&loaded, NULL);
    expect_lines("debuglink", "");

    plim_test_expect(0, "cc -g -shared -fPIC calls.c -o x.debug");
    resolve_module(&loaded, NULL);
    expect_offset(NULL);
}

static void a_debug_file_is_found_by_build_id_even_without_the_binary(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g", &loaded);
    plim_test_expect(0, "id=$(readelf -n libcalls.so | sed -n 's|.*Build ID: \\(..\\)|\\1/|p') && "
                        "mkdir -p debug/.build-id/${id%%/*} && "
                        "objcopy --only-keep-debug libcalls.so debug/.build-id/$id.debug && "
                        "strip libcalls.so");
    struct plim_symbol_search search = {0};
    plim_strings_add(&search.debug_dirs, "debug");
    resolve_mapping(&loaded, &search);
    expect_lines("build id", "");
    unlink("libcalls.so");
    resolve_module(&loaded, &search);
    expect_lines("no binary", "");
    plim_strings_fini(&search.debug_dirs);
}

static void a_rebuilt_or_missing_file_is_reported_and_not_used(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g", &loaded);
    compile("cc -g -DEDITED");
    resolve_module(&loaded, NULL);
    expect_offset("its build id differs");
    resolve_mapping(&loaded, NULL);
    expect_offset("no calls where the stacks have them");

    loaded.mapping.end += 1 << 20;
    resolve_mapping(&loaded, NULL);
    expect_offset("another size");
    plim_test_expect(0, "rm libcalls.so && mkfifo libcalls.so");
    resolve_module(&loaded, NULL);
    expect_offset("not an ELF file");
    unlink("libcalls.so");
    resolve_module(&loaded, NULL);
    expect_offset("No such file");
}

static void a_file_that_is_deleted_while_loaded_keeps_its_lines(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g", &loaded);
    loaded.module.pid = getpid();
    struct plim_symbols *symbols = begin(NULL);
    plim_symbols_add_module(symbols, &loaded.module);
    unlink("libcalls.so");
    plim_symbols_stack(symbols, &loaded.address, 1);
    plim_symbols_destroy(symbols);
    expect_lines("deleted", "");
}

/* Which of the two holds depends on the machine's elfutils. */
static void expect_lines_or_note(const struct loaded *loaded, const char *needed, const char *note)
{
    resolve_module(loaded, NULL);
    if (strverscmp(dwfl_version(NULL), needed) >= 0) {
        expect_lines(note, "");
        assert_int_equal(recording.notes.count, 0);
    } else {
        assert_int_equal(recording.notes.count, 1);
        assert_contains(recording.notes.items[0], note);
        assert_contains(recording.notes.items[0], needed);
    }
}

static void newer_forms_of_dwarf_are_read_or_the_note_says_what_it_takes(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g -Wl,--compress-debug-sections=zstd", &loaded);
    expect_lines_or_note(&loaded, "0.189", "zstd");

    load("cc -gdwarf-4 -gsplit-dwarf", &loaded);
    plim_test_expect(
        0, "dwp -o libcalls.so.dwp $(find . -name '*.dwo') && find . -name '*.dwo' -delete");
    expect_lines_or_note(&loaded, "0.191", ".dwp");
}

static void a_moved_file_is_found_as_a_binary_or_in_a_sysroot(void **state)
{
    (void)state;
    struct loaded loaded;
    load("cc -g", &loaded);
    plim_test_expect(0, "mkdir -p root/opt && mv libcalls.so root/opt");
    loaded.mapping.path = "/opt/libcalls.so";
    resolve_mapping(&loaded, &(struct plim_symbol_search){.sysroot = "root"});
    expect_lines("sysroot", "");

    struct plim_symbol_search search = {0};
    plim_strings_add(&search.binaries, "root/opt/libcalls.so");
    resolve_mapping(&loaded, &search);
    expect_lines("binary", "");
    plim_strings_fini(&search.binaries);
}

static void a_later_module_takes_over_the_addresses(void **state)
{
    (void)state;
    const struct plim_module modules[] = {{.path = "a", .start = 100, .end = 200, .bias = 100},
                                          {.path = "b", .start = 150, .end = 250, .bias = 150}};
    const uint64_t address = 167;
    struct plim_symbols *symbols = begin(NULL);
    const char *const want[] = {"0xa6", "a+0x42", "b+0x10", "a+0x42"};
    for (size_t i = 0; i < PLIM_LEN(want); i++) {
        const uint32_t stack = plim_symbols_stack(symbols, &address, 1);
        assert_string_equal(plim_stacks_frame(&recording.stacks, stack, 0)->function, want[i]);
        plim_symbols_add_module(symbols, &modules[i % 2]);
    }
    plim_symbols_destroy(symbols);
}

static void libc_has_its_plain_names_and_no_lines(void **state)
{
    (void)state;
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    struct loaded loaded = {.address = (uintptr_t)dlsym(libc, "strdup") + 2};
    assert_int_equal(dl_iterate_phdr(find_module, &loaded), 1);
    dlclose(libc);
    resolve_module(&loaded, NULL);
    assert_string_equal(frame(0)->function, "strdup");
    assert_null(frame(0)->file);
}

static int leave(void **state)
{
    plim_recording_fini(&recording);
    return plim_test_leave_scratch(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, plim_test_enter_scratch, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(gcc_inlines_have_their_lines),
        TEST(clang_inlines_have_their_lines),
        TEST(cxx_functions_without_linkage_names_have_their_scopes),
        TEST(without_dwarf_a_symbol_names_it_only_from_within),
        TEST(a_debug_file_is_found_by_its_link_if_it_belongs),
        TEST(a_debug_file_is_found_by_build_id_even_without_the_binary),
        TEST(a_rebuilt_or_missing_file_is_reported_and_not_used),
        TEST(a_file_that_is_deleted_while_loaded_keeps_its_lines),
        TEST(newer_forms_of_dwarf_are_read_or_the_note_says_what_it_takes),
        TEST(a_moved_file_is_found_as_a_binary_or_in_a_sysroot),
        TEST(a_later_module_takes_over_the_addresses),
        TEST(libc_has_its_plain_names_and_no_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
