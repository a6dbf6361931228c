/* Which frame of a stack is blamed. */
#include "harness/judge/tests/builder.h"

#include <string.h>

static const char *blamed(struct plim_result *result, const struct plim_config *config,
                          const char *const *frames)
{
    const uint32_t stack = add_stack(result, frames);
    plim_judge(result, config);
    return plim_stacks_blamed(&result->recording.stacks, stack)->function;
}

static bool is_passed_over(struct plim_result *result, const struct plim_config *config,
                           const char *frame)
{
    const char *const frames[] = {"malloc@libjemalloc.so.2", frame, "caller@app", "main@app", NULL};
    return strcmp(blamed(result, config, frames), "caller") == 0;
}

static void allocators_wrappers_and_containers_are_passed_over(void **state)
{
    static const char *const frames[] = {
        "libjemalloc.so.2+0x1f00@libjemalloc.so.2",
        "on_alloc@probe.so",
        "__strdup@libc.so.6",
        "table_grow@libplimsoll-queues.so.1",
        "_dl_allocate_tls@ld-linux-x86-64.so.2",
        "operator new@app",
        "operator new[](unsigned long)@app",
        "xmalloc",
        "xmalloc.part.0",
        "xrealloc.cold",
        "xcalloc.constprop.0",
        "xstrdup",
        "zmalloc_usable",
        "ztrycalloc_usable",
        "g_malloc0_n",
        "ngx_alloc",
        "ngx_pcalloc",
        "apr_palloc",
        "palloc0",
        "checked_malloc",
        "malloc_or_die",
        "CRYPTO_zalloc",
        "sqlite3_malloc64",
        "safeMalloc",
        "mem_alloc",
        "PyMem_RawMalloc",
        "_PyObject_Malloc",
        "std::vector<int, std::allocator<int> >::push_back",
        "void std::vector<Job*>::_M_realloc_insert<Job* const&>(Job* const&)",
        "__gnu_cxx::new_allocator<char>::allocate",
        "emplace@app@/usr/include/boost/any.hpp",
        "alloc::raw_vec::finish_grow",
        "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
        "__rust_alloc",
        "hashbrown::raw::RawTable<T,A>::reserve_rehash",
        "g_hash_table_insert@libglib-2.0.so.0",
        "uv_timer_start@libuv.so.1",
        "event_new@libevent_core-2.1.so.7",
        "_sdsnewlen",
        "sdsMakeRoomFor",
        "dictAddRaw",
        "listAddNodeTail",
        "runtime.growslice",
        "container/heap.Push",
        "strings.(*Builder).grow",
        "k8s.io/client-go/util/workqueue.(*delayingType[go.shape.interface {}]).AddAfter",
    };
    for (size_t i = 0; i < PLIM_LEN(frames); i++) {
        if (!is_passed_over(*state, &(struct plim_config){0}, frames[i]))
            fail_msg("%s is blamed", frames[i]);
    }
}

static void functions_that_only_sound_like_them_are_blamed(void **state)
{
    static const char *const frames[] = {
        "job_alloc",
        "alloc_session",
        "allocate_buffer",
        "conn_alloc",
        "malloc_trim_worker",
        "realloc_history",
        "dictionary_add",
        "listen_once",
        "event_handler",
        "tally",
        "leak_strdup_path",
        "Cache::remember",
        "Cache<std::string>::insert",
        "std::string Cache::name(int)",
        "(anonymous namespace)::remember",
        "stdio_log",
        "Handler::operator()",
        "<app::Job as core::clone::Clone>::clone",
        "app::alloc::track",
        "main.cloneTask",
        "main.(*cache).alloc",
        "sigs.k8s.io/controller-runtime/pkg/metrics.record",
        "app+0x1234@app",
        "crypt@libcrypt.so.1",
        "step@plimsoll-demo.so",
    };
    for (size_t i = 0; i < PLIM_LEN(frames); i++) {
        if (is_passed_over(*state, &(struct plim_config){0}, frames[i]))
            fail_msg("%s is passed over", frames[i]);
    }
}

static void the_user_names_more_by_function_file_or_module(void **state)
{
    struct plim_config config = {0};
    plim_strings_add(&config.wrappers, "vec_*");
    plim_strings_add(&config.wrappers, "util/pool.c");
    plim_strings_add(&config.wrappers, "libmine.so*");
    assert_true(is_passed_over(*state, &config, "vec_push"));
    assert_true(is_passed_over(*state, &config, "take@app@/src/util/pool.c"));
    assert_true(is_passed_over(*state, &config, "take@libmine.so.3"));
    assert_false(is_passed_over(*state, &config, "take@app@/src/myutil/pool.c"));
    plim_strings_fini(&config.wrappers);
}

static void the_last_frame_of_the_program_is_never_passed_over(void **state)
{
    const struct plim_config config = {0};
    assert_string_equal(
        blamed(*state, &config,
               (const char *[]){"malloc@libjemalloc.so.2", "xmalloc@s.so", "leak_malloc@s.so",
                                "run_steps@host@harness/inprocess/host/main.c", NULL}),
        "leak_malloc");
    assert_string_equal(
        blamed(*state, &config,
               (const char *[]){"runtime.mallocgc", "container/list.New", "runtime.goexit", NULL}),
        "container/list.New");
    assert_string_equal(blamed(*state, &config, (const char *[]){"malloc", "_start", NULL}),
                        "malloc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RESULT_TEST(allocators_wrappers_and_containers_are_passed_over),
        RESULT_TEST(functions_that_only_sound_like_them_are_blamed),
        RESULT_TEST(the_user_names_more_by_function_file_or_module),
        RESULT_TEST(the_last_frame_of_the_program_is_never_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
