/*
 * Headless Chromium, driven through chromedriver by the W3C WebDriver protocol. There is one
 * browser, started by the first page. Each function fails the test if the browser reports an error.
 */
#ifndef PLIM_REPORTS_TESTS_BROWSER_H
#define PLIM_REPORTS_TESTS_BROWSER_H

/* WebDriver's codes for keys. */
#define KEY_ENTER "\uE007"
#define KEY_ESCAPE "\uE00C"
#define KEY_HOME "\uE011"
#define KEY_RIGHT "\uE014"
#define KEY_DOWN "\uE015"

/* Loads a file of the current folder, or a place in it. Skips the test where there is no browser.
 */
void browser_open(const char *file);
void browser_close(void);
/* Makes the page so many pixels wide, until the next is opened. */
void browser_resize(int width);
void browser_back(void);

/* These act as a user does, on the first element that a CSS selector finds. */
void browser_click(const char *selector);
void browser_hover(const char *selector);
void browser_type(const char *selector, const char *keys);

/* What these return is valid until the next call. */

/*
 * The value of a JavaScript expression, as text, once the page has been drawn: a flame graph is
 * laid out only then. In the expression, $ and $$ find one element and all.
 */
const char *browser_ask(const char *expression);
/* What the console has shown since it was last read, as JSON. */
const char *browser_console(void);

#endif
