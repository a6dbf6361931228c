/* What the probe's wire writes, plimsoll's channel reads, however the bytes are cut up. */
#include "harness/inprocess/probe/wire.h"
#include "harness/probe_client/channel.h"
#include "harness/testing/testing.h"
#include "harness/util/random.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The test stands between the two, and passes on `step` bytes each time the channel waits. */
static struct plim_wire wire;
static struct plim_channel channel;
static int from_wire, to_channel;
static size_t step;
static struct plim_error err;

static int pass_on(struct plim_channel *waiting, struct plim_error *error)
{
    static unsigned char bytes[PLIM_RECORD_LIMIT];
    (void)waiting;
    const ssize_t size = recv(from_wire, bytes, step, MSG_DONTWAIT);
    if (size < 0)
        return plim_error_set(error, -ETIMEDOUT, "nothing came");
    assert_int_equal(
        size > 0 ? write(to_channel, bytes, (size_t)size) : shutdown(to_channel, SHUT_WR), size);
    return 0;
}

static int connect_both(void **state)
{
    (void)state;
    int near[2], far[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, near), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, far), 0);
    wire = (struct plim_wire){.fd = near[0]};
    channel = (struct plim_channel){.fd = far[0], .wait = pass_on};
    from_wire = near[1];
    to_channel = far[1];
    step = PLIM_RECORD_LIMIT;
    return 0;
}

static int close_both(void **state)
{
    (void)state;
    close(wire.fd);
    close(channel.fd);
    close(from_wire);
    close(to_channel);
    return 0;
}

static struct plim_record next_record(uint32_t type)
{
    struct plim_record record;
    assert_int_equal(plim_channel_read(&channel, &record, &err), 1);
    assert_int_equal(record.type, type);
    return record;
}

static int ending(void)
{
    struct plim_record record;
    return plim_channel_read(&channel, &record, &err);
}

static void records_arrive_whole_in_pieces_of_any_size(void **state)
{
    static unsigned char tail[PLIM_RECORD_LIMIT];
    struct plim_random random = {1};
    (void)state;
    for (size_t i = 0; i < sizeof tail; i++)
        tail[i] = (unsigned char)plim_random_next(&random);
    for (unsigned answer = 0; answer < 100; answer++) {
        step = (size_t)1 << answer % 14;
        uint64_t sizes[5];
        for (size_t i = 0; i < PLIM_LEN(sizes); i++) {
            sizes[i] = plim_random_below(&random, step < 64 ? 64 : sizeof tail - sizeof *sizes + 1);
            plim_wire_put(&wire, PLIM_RECORD_SITE, &sizes[i], sizeof *sizes, tail, sizes[i]);
        }
        plim_wire_end(&wire, NULL);
        for (size_t i = 0; i < PLIM_LEN(sizes); i++) {
            struct plim_record record = next_record(PLIM_RECORD_SITE);
            uint64_t head = 0;
            plim_record_take(&record, &head, sizeof head);
            assert_int_equal(head, sizes[i]);
            assert_int_equal(record.size, sizes[i]);
            assert_memory_equal(record.bytes, tail, record.size);
        }
        assert_int_equal(ending(), 0);
    }
}

static void a_long_tail_is_cut_and_the_next_record_is_unharmed(void **state)
{
    static const char tail[2 * PLIM_RECORD_LIMIT];
    (void)state;
    plim_wire_put(&wire, PLIM_RECORD_MODULE, "head", 4, tail, sizeof tail);
    plim_wire_end(&wire, NULL);
    assert_int_equal(next_record(PLIM_RECORD_MODULE).size, PLIM_RECORD_LIMIT);
    assert_int_equal(ending(), 0);
}

static void a_stream_is_read_as_text_up_to_its_end(void **state)
{
    static const size_t sizes[] = {0, 1, 300, 5 * (size_t)PLIM_RECORD_LIMIT};
    static char text[5 * PLIM_RECORD_LIMIT];
    (void)state;
    memset(text, 'x', sizeof text);
    for (size_t i = 0; i < PLIM_LEN(sizes); i++) {
        step = i == 1 ? 1 : 1000;
        plim_wire_begin_stream(&wire);
        assert_int_equal(write(wire.fd, text, sizes[i]), sizes[i]);
        plim_wire_end_stream(&wire);
        plim_wire_end(&wire, NULL);
        next_record(PLIM_RECORD_STREAM);
        size_t got = 0;
        struct plim_record record;
        int rc = 0;
        for (; (rc = plim_channel_read(&channel, &record, &err)) > 0; got += record.size) {
            assert_int_equal(record.type, PLIM_RECORD_TEXT);
            assert_memory_equal(record.bytes, text, record.size);
        }
        assert_int_equal(rc, 0);
        assert_int_equal(got, sizes[i]);
    }
}

static void a_failure_comes_in_the_probes_own_words(void **state)
{
    (void)state;
    plim_wire_end(&wire, "100% %s");
    plim_wire_end(&wire, NULL);
    assert_int_equal(ending(), -EREMOTEIO);
    assert_string_equal(err.message, "100% %s");
    assert_int_equal(ending(), 0);
}

static void stray_bytes_are_refused(void **state)
{
    (void)state;
    assert_int_equal(write(wire.fd, "a line of a log\n", 16), 16);
    assert_int_equal(ending(), -EPROTO);
}

static void a_record_that_breaks_off_is_an_error(void **state)
{
    const struct plim_record_header header = {PLIM_RECORD_TOTALS, 100};
    (void)state;
    assert_int_equal(write(wire.fd, &header, sizeof header), sizeof header);
    assert_int_equal(ending(), -ETIMEDOUT);
    shutdown(wire.fd, SHUT_WR);
    assert_int_equal(ending(), -EPIPE);
}

static void a_short_record_reads_as_zeroes_and_empty_text(void **state)
{
    (void)state;
    struct plim_record record = {PLIM_RECORD_GAUGE, 6, (const unsigned char *)"ab\0cdefg"};
    static const char *const texts[] = {"ab", "cde", ""};
    for (size_t i = 0; i < PLIM_LEN(texts); i++) {
        char *text = plim_record_take_text(&record);
        assert_string_equal(text, texts[i]);
        free(text);
    }
    char head[4] = {1, 1, 1, 1};
    record = (struct plim_record){PLIM_RECORD_GAUGE, 2, (const unsigned char *)"abcd"};
    plim_record_take(&record, head, sizeof head);
    assert_memory_equal(head, "ab\0\0", sizeof head);
}

static void requests_arrive_until_plimsoll_is_gone(void **state)
{
    (void)state;
    struct plim_wire near = {.fd = to_channel};
    const struct plim_request asked = {PLIM_ASK_TRACK, 5, UINT64_MAX, 0.5};
    struct plim_request got;
    assert_int_equal(plim_channel_ask(&channel, asked, &err), 0);
    assert_true(plim_wire_next(&near, &got));
    assert_int_equal(got.type, asked.type);
    assert_int_equal(got.b, asked.b);
    shutdown(channel.fd, SHUT_RDWR);
    assert_false(plim_wire_next(&near, &got));
    assert_int_equal(plim_channel_ask(&channel, asked, &err), -EPIPE);
}

static void writing_to_nobody_raises_no_signal(void **state)
{
    (void)state;
    shutdown(from_wire, SHUT_RDWR);
    plim_wire_end(&wire, NULL);
    assert_true(wire.broken);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, connect_both, close_both)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(records_arrive_whole_in_pieces_of_any_size),
        TEST(a_long_tail_is_cut_and_the_next_record_is_unharmed),
        TEST(a_stream_is_read_as_text_up_to_its_end),
        TEST(a_failure_comes_in_the_probes_own_words),
        TEST(stray_bytes_are_refused),
        TEST(a_record_that_breaks_off_is_an_error),
        TEST(a_short_record_reads_as_zeroes_and_empty_text),
        TEST(requests_arrive_until_plimsoll_is_gone),
        TEST(writing_to_nobody_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
