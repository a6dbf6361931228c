/* The HTML report in a real browser, used as a person would use it. */
#include "harness/testing/testing.h"
#include "reports/reports.h"
#include "reports/tests/browser.h"
#include "reports/tests/samples.h"

#define GRAPH ".view:not([hidden]) .flame"
#define DRAWN_LABELS "$$('" GRAPH " svg[display=inline] text').map((text) => text.textContent)"
#define LAST_TABLE "$$('table.sortable').at(-1)"

static void open_report(void (*fill)(struct plim_report *))
{
    struct plim_report report;
    sample_report(&report);
    fill(&report);
    sample_save(&report, plim_write_html, "page.html");
    browser_open("page.html");
}

static void one_pass(struct plim_report *report)
{
    sample_steady(report, "idle");
}

static void one_leak(struct plim_report *report)
{
    sample_leak(report, "resync");
}

static void assert_quiet_console(void)
{
    assert_string_equal(browser_console(), "[]");
}

static void a_click_zooms_and_a_button_zooms_out(void **state)
{
    static const char cache_width[] =
        "$$('" GRAPH " svg').find((box) => box.textContent.startsWith('cache_fill'))"
        ".getAttribute('width')";
    (void)state;
    open_report(one_pass);
    assert_string_equal(browser_ask(cache_width), "80%");
    browser_click(GRAPH " svg:nth-of-type(4) rect");
    assert_string_equal(browser_ask(cache_width), "100%");
    assert_lacks(browser_ask(DRAWN_LABELS), "buffers_open");
    browser_click(".reset");
    assert_string_equal(browser_ask(cache_width), "80%");
    assert_contains(browser_ask(DRAWN_LABELS), "buffers_open (16 KiB)");
    assert_quiet_console();
}

static void the_keyboard_zooms_too(void **state)
{
    (void)state;
    open_report(one_pass);
    browser_hover("h1");
    browser_type(GRAPH, KEY_DOWN KEY_DOWN KEY_DOWN KEY_RIGHT KEY_ENTER);
    assert_contains(browser_ask("$('.readout').textContent"), "buffers_open · 16 KiB, 20%");
    assert_lacks(browser_ask(DRAWN_LABELS), "cache_fill");
    browser_type(GRAPH, KEY_ESCAPE);
    assert_contains(browser_ask(DRAWN_LABELS), "cache_fill");
    assert_quiet_console();
}

static void a_search_marks_frames_and_sums_them_in_each_graph(void **state)
{
    static const char readout[] = "$('.view:not([hidden]) .readout').textContent";
    (void)state;
    open_report(one_leak);
    assert_contains(browser_ask(DRAWN_LABELS), "resync (+1.37 MiB)");
    browser_type(".toolbar input", "CACHE");
    assert_contains(browser_ask(readout), "0 frames match");
    browser_click(".toolbar button:nth-of-type(2)");
    assert_contains(browser_ask(readout), "1 frame matches, 3.27% of the graph");
    assert_string_equal(browser_ask("$$('" GRAPH " .match').length"), "1");
    assert_quiet_console();
}

static void a_heading_sorts_by_value_and_then_reverses(void **state)
{
    static const char order[] =
        "[..." LAST_TABLE ".querySelectorAll('summary code')].map((code) => code.textContent)";
    (void)state;
    open_report(one_leak);
    browser_ask(LAST_TABLE ".id = 'holders'");
    assert_string_equal(browser_ask(order), "resync,cache_fill,buffers_open");
    browser_click("#holders th:nth-child(3) button");
    assert_string_equal(browser_ask(order), "resync,buffers_open,cache_fill");
    browser_click("#holders th:nth-child(3) button");
    assert_string_equal(browser_ask(order), "cache_fill,buffers_open,resync");
    browser_click("#holders th:nth-child(1) button");
    assert_string_equal(browser_ask(order), "buffers_open,cache_fill,resync");
    assert_quiet_console();
}

static void a_chart_tells_its_values(void **state)
{
    (void)state;
    open_report(one_leak);
    browser_hover(".strips rect:nth-child(21)");
    assert_string_equal(browser_ask("$('.tip').innerText"), "1,018 KiB\nat operation 20,000");
    browser_type(".plot", KEY_HOME KEY_RIGHT);
    assert_string_equal(browser_ask("$('.tip').innerText"), "127 KiB\nat operation 1,000");
    assert_quiet_console();
}

static void failures_come_first_and_a_link_opens_a_pass(void **state)
{
    (void)state;
    open_report(sample_everything);
    assert_string_equal(browser_ask("$$('nav a').map((link) => link.textContent)"),
                        "resync,cache,locks,memcheck,crash,dumps,idle");
    assert_string_equal(browser_ask("$('#result-7').open"), "false");
    browser_click("nav summary");
    browser_click("nav details a");
    assert_string_equal(browser_ask("$('#result-7').open"), "true");
    assert_string_equal(browser_ask("performance.getEntriesByType('resource').length"), "0");
    assert_quiet_console();
}

static void names_stay_text(void **state)
{
    (void)state;
    open_report(sample_hostile);
    assert_string_equal(browser_ask("[$$('img, [onerror]').length, $$('script').length]"), "0,1");
    assert_contains(browser_ask("$('h2').textContent"), HOSTILE_PREFIX " v<T&>::op");
    assert_contains(browser_ask(DRAWN_LABELS), HOSTILE_PREFIX " v<T&>::op");
    assert_quiet_console();
}

/* Jenkins serves artifacts under a policy that blocks inline scripts and styles alike. */
static void it_reads_with_scripts_and_styles_blocked(void **state)
{
    (void)state;
    open_report(one_leak);
    plim_test_expect(0, "sed \"s/ 'unsafe-inline'/ 'none'/g\" page.html > blocked.html");
    browser_open("blocked.html");
    assert_contains(browser_console(), "Content Security Policy");
    assert_string_equal(browser_ask("$$('button, input').length"), "0");
    const char *text = browser_ask("document.body.innerText");
    assert_contains(text, "growing: leak");
    assert_contains(text, "+48 B/op");
    assert_contains(text, "table_insert(table, \"resync\")");
    assert_contains(text, "resync (+1.37 MiB)");
    assert_string_equal(browser_ask("getComputedStyle($('.line')).stroke"), "rgb(196, 50, 31)");
    assert_string_equal(browser_ask("$('.line').getBoundingClientRect().width > 500"), "true");
}

static int finish(void **state)
{
    browser_close();
    return plim_test_leave_scratch(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_click_zooms_and_a_button_zooms_out),
        cmocka_unit_test(the_keyboard_zooms_too),
        cmocka_unit_test(a_search_marks_frames_and_sums_them_in_each_graph),
        cmocka_unit_test(a_heading_sorts_by_value_and_then_reverses),
        cmocka_unit_test(a_chart_tells_its_values),
        cmocka_unit_test(failures_come_first_and_a_link_opens_a_pass),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(it_reads_with_scripts_and_styles_blocked),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, finish);
}
