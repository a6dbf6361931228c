#include "harness/cli/status_line.h"

#include "harness/util/interrupt.h"
#include "harness/util/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double shown_at; /* guarded by lock; 0 while no line is showing */

/* 0 unless standard error is a terminal that can redraw a line. */
static size_t terminal_columns(void)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || plim_text_equal(getenv("TERM"), "dumb"))
        return 0;
    return size.ws_col > 0 ? size.ws_col : 80;
}

static void draw(const char *line, size_t columns)
{
    char *printable = plim_text_printable(line);
    size_t length = 0;
    for (size_t column = 1; column < columns && printable[length] != '\0'; column++)
        length += plim_utf8_length(printable + length);
    fprintf(stderr, "\r\033[K%.*s\r", (int)length, printable);
    free(printable);
}

void plim_status_line_show(const char *format, ...)
{
    pthread_mutex_lock(&lock);
    const size_t columns = plim_now() - shown_at >= 0.1 ? terminal_columns() : 0;
    if (columns > 0) {
        va_list args;
        va_start(args, format);
        char *line = plim_vformat(format, args);
        va_end(args);
        draw(line, columns);
        free(line);
        shown_at = plim_now();
    }
    pthread_mutex_unlock(&lock);
}

void plim_status_line_clear(void)
{
    pthread_mutex_lock(&lock);
    if (shown_at > 0)
        fputs("\r\033[K", stderr);
    shown_at = 0;
    pthread_mutex_unlock(&lock);
}
