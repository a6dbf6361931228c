#include "reports/tests/browser.h"

#include "harness/testing/testing.h"
#include "harness/util/child.h"
#include "harness/util/text.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    REQUEST_TIMEOUT_SECONDS = 120,
    WINDOW_WIDTH = 1280,
    WINDOW_HEIGHT = 700,
};

static struct {
    struct plim_child driver;
    FILE *driver_output;
    char *session; /* its address */
    json_t *reply;
    char *answer;
} browser;

/* Takes `body`, which is NULL for a DELETE. The value is valid until the next request. */
static json_t *request(const char *address, json_t *body)
{
    struct plim_text text;
    char *payload = body != NULL ? json_dumps(body, 0) : NULL;
    json_decref(body);
    CURL *curl = plim_allocated(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, address);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, plim_text_begin(&text));
    if (payload != NULL)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, payload);
    else
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "DELETE");
    const CURLcode rc = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    free(payload);

    char *reply = plim_text_end(&text);
    if (rc != CURLE_OK || status != 200)
        fail_msg("%s: %s: %s", address, curl_easy_strerror(rc), reply);
    json_decref(browser.reply);
    browser.reply = json_loads(reply, 0, NULL);
    free(reply);
    return json_object_get(browser.reply, "value");
}

static json_t *command(const char *path, json_t *body)
{
    char address[512];
    snprintf(address, sizeof address, "%s/%s", browser.session, path);
    return request(address, body);
}

/* Returns the port on the loopback address that the driver chose. */
static long start_driver(const char *folder)
{
    static const char announcement[] = "started successfully on port ";
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    char *home = plim_format("HOME=%s", folder);
    const struct plim_launch launch = {
        .argv = (const char *[]){"chromedriver", "--port=0", NULL},
        .env = (const char *[]){home, "XDG_CONFIG_HOME", "XDG_CACHE_HOME", NULL},
        .stdout_fd = ends[1],
    };
    struct plim_error err;
    if (plim_child_start(&browser.driver, &launch, &err) < 0)
        fail_msg("%s", err.message);
    free(home);
    close(ends[1]);
    browser.driver_output = plim_allocated(fdopen(ends[0], "r"));
    for (char line[512]; fgets(line, sizeof line, browser.driver_output) != NULL;) {
        const char *found = strstr(line, announcement);
        if (found != NULL)
            return strtol(found + strlen(announcement), NULL, 10);
    }
    fail_msg("chromedriver ended before it named its port");
    return 0;
}

static void start_browser(const char *folder)
{
    char *address = plim_format("http://127.0.0.1:%ld/session", start_driver(folder));
    json_t *arguments =
        json_pack("[ssssssssss s+]", "--headless", "--disable-gpu", "--disable-quic",
                  "--no-first-run", "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900",
                  "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=", folder);
    if (geteuid() == 0) /* Chromium refuses to start as root with its sandbox */
        json_array_append_new(arguments, json_string("--no-sandbox"));
    json_t *session = request(address, json_pack("{s{s{s{so} s{ss}}}}", "capabilities",
                                                 "alwaysMatch", "goog:chromeOptions", "args",
                                                 arguments, "goog:loggingPrefs", "browser", "ALL"));
    browser.session = plim_format("%s/%s", address, plim_test_string(session, "sessionId"));
    free(address);
}

void browser_resize(int width)
{
    command("goog/cdp/execute",
            json_pack("{ss s{si si si sb}}", "cmd", "Emulation.setDeviceMetricsOverride", "params",
                      "width", width, "height", WINDOW_HEIGHT, "deviceScaleFactor", 1, "mobile",
                      false));
}

void browser_back(void)
{
    command("back", json_object());
}

void browser_open(const char *file)
{
    plim_test_need("chromedriver");
    char *folder = plim_allocated(getcwd(NULL, 0));
    if (browser.session == NULL)
        start_browser(folder);
    browser_resize(WINDOW_WIDTH);
    command("url", json_pack("{ss+++}", "url", "file://", folder, "/", file));
    free(folder);
}

void browser_close(void)
{
    if (browser.session != NULL)
        request(browser.session, NULL);
    if (browser.driver_output != NULL) {
        plim_child_stop(&browser.driver);
        fclose(browser.driver_output);
    }
    json_decref(browser.reply);
    free(browser.session);
    free(browser.answer);
    memset(&browser, 0, sizeof browser);
}

static json_t *find(const char *selector)
{
    return command("element", json_pack("{ss ss}", "using", "css selector", "value", selector));
}

static void act_on(const char *selector, const char *action, json_t *body)
{
    const json_t *id = json_object_iter_value(json_object_iter(find(selector)));
    char path[256];
    snprintf(path, sizeof path, "element/%s/%s", json_string_value(id), action);
    command(path, body);
}

void browser_click(const char *selector)
{
    act_on(selector, "click", json_object());
}

void browser_type(const char *selector, const char *keys)
{
    act_on(selector, "value", json_pack("{ss}", "text", keys));
}

void browser_hover(const char *selector)
{
    command("actions",
            json_pack("{s[{ss ss s[{ss sO si si}]}]}", "actions", "type", "pointer", "id", "mouse",
                      "actions", "type", "pointerMove", "origin", find(selector), "x", 0, "y", 0));
}

const char *browser_ask(const char *expression)
{
    static const char preamble[] = "const $ = (s) => document.querySelector(s);"
                                   "const $$ = (s) => [...document.querySelectorAll(s)];"
                                   "const frame = () => new Promise(requestAnimationFrame);"
                                   "return frame().then(frame).then(() => String(";
    return json_string_value(command(
        "execute/sync", json_pack("{ss++ s[]}", "script", preamble, expression, "))", "args")));
}

const char *browser_console(void)
{
    free(browser.answer);
    browser.answer = json_dumps(command("se/log", json_pack("{ss}", "type", "browser")), 0);
    return browser.answer;
}
