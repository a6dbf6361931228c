/* Real servers, as Debian ships them, on unix sockets. */
#include "harness/sources/watch/tests/watching.h"

#include <unistd.h>

/* Takes the size of the key space. On a loaded machine the log of slow commands really grows. */
#define REDIS                                                                                 \
    WATCH "--rounds 40 --ops-per-round 2000 --drive 'redis-benchmark -s socket -q -t set -n " \
          "2000 -c 4 -P 16 -d 100 -r %d >/dev/null' -- "                                      \
          "redis-server --port 0 --unixsocket socket --save '' --logfile log "                \
          "--slowlog-log-slower-than -1 "

enum {
    EVER_NEW_KEYS = 2000000000
};

static void need_redis(void)
{
    plim_test_need("redis-server");
    plim_test_need("redis-benchmark");
}

static void redis_with_ever_new_keys_grows(void **state)
{
    (void)state;
    need_redis();
    json_t *result = first_result(report_of(1, REDIS, EVER_NEW_KEYS));
    assert_string_equal(plim_test_string(result, "name"), "redis-server");
    /* The value, its object, the key and its entry, and a share of a table that doubles. */
    assert_near(plim_test_number(result, "series/heap_bytes/per_op"), 200, 40);
    const char *blamed = plim_test_string(result, "sites/0/function");
    assert_lacks(blamed, "alloc");
    assert_contains(blamed, "StringObject");
}

static void redis_with_a_fixed_key_space_is_steady(void **state)
{
    (void)state;
    need_redis();
    report_of(0, REDIS, 1000);
}

static void redis_that_evicts_is_steady(void **state)
{
    (void)state;
    need_redis();
    json_t *report =
        report_of(0, REDIS "--maxmemory 3mb --maxmemory-policy allkeys-lru", EVER_NEW_KEYS);
    assert_near(plim_test_number(report, "results/0/series/heap_bytes/last"), 3 << 20, 1 << 19);
}

static void memcached_under_its_limit_is_steady(void **state)
{
    (void)state;
    plim_test_need("memcached");
    plim_test_need("curl");
    plim_test_write("drive.sh",
                    "awk -v round=$PLIMSOLL_ROUND 'BEGIN { for (i = 0; i < 1000; i++)\n"
                    "  printf \"set %d.%d 0 0 1000 noreply\\r\\n%1000d\\r\\n\", round, i, i\n"
                    "  printf \"stats\\r\\nquit\\r\\n\" }' >requests\n"
                    "curl -sS --unix-socket socket -T requests telnet://localhost >stats\n");
    json_t *report = report_of(0,
                               "chmod 777 . && " WATCH
                               "--rounds 40 --ops-per-round 1000 --drive 'sh drive.sh' -- "
                               "memcached -m 4 -s socket %s",
                               geteuid() == 0 ? "-u nobody" : "");
    assert_true(plim_test_number(report, "results/memcached/series/heap_bytes/last") > 4e6);
    assert_contains(plim_test_read("stats"), "STAT cmd_set 40000");
    assert_lacks(plim_test_read("stats"), "STAT evictions 0");
}

static void nginx_has_its_master_and_both_workers_measured(void **state)
{
    (void)state;
    plim_test_need("nginx");
    plim_test_need("curl");
    plim_test_write("nginx.conf",
                    "worker_processes 2; pid pid; events {}\n"
                    "http { access_log off;\n"
                    "  client_body_temp_path t; proxy_temp_path t; scgi_temp_path t;\n"
                    "  fastcgi_temp_path t; uwsgi_temp_path t;\n"
                    "  server { listen unix:socket; return 200 hello; } }\n");
    json_t *report =
        report_of(0, WATCH "--rounds 30 --ops-per-round 20 --drive 'curl -sSf -H Connection:close "
                           "--unix-socket socket \"http://localhost/[1-20]\" >/dev/null' -- "
                           "nginx -p \"$PWD\" -c nginx.conf -e log");
    assert_string_equal(plim_test_string(report, "notes/0"), "3 processes were measured.");
    assert_string_equal(plim_test_string(report, "results/nginx#2/verdict"), "steady");
    assert_string_equal(plim_test_string(report, "results/nginx#3/verdict"), "steady");
    plim_test_expect(0, "test ! -e pid"); /* the master removes it when it ends cleanly */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(redis_with_ever_new_keys_grows),
        WATCH_TEST(redis_with_a_fixed_key_space_is_steady),
        WATCH_TEST(redis_that_evicts_is_steady),
        WATCH_TEST(memcached_under_its_limit_is_steady),
        WATCH_TEST(nginx_has_its_master_and_both_workers_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
