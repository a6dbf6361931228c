/* What every part is made of: styled text, stacks and source lines. */
#include "harness/util/text.h"
#include "reports/selection.h"
#include "reports/terminal/parts.h"
#include "reports/wording.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FRAMES = 8
};

void plim_say(const struct plim_terminal *term, enum plim_style style, const char *format, ...)
{
    static const char *const codes[] = {
        [PLIM_BOLD] = "1",     [PLIM_FAINT] = "2",     [PLIM_RED] = "1;31",
        [PLIM_GREEN] = "1;32", [PLIM_YELLOW] = "1;33", [PLIM_CYAN] = "36",
    };
    const bool ends_line = plim_text_ends_with(format, "\n");
    va_list args;
    va_start(args, format);
    char *raw = plim_vformat(format, args);
    va_end(args);
    raw[strlen(raw) - ends_line] = '\0';
    char *text = plim_text_printable(raw);
    if (term->colour && style != PLIM_PLAIN)
        fprintf(term->out, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, term->out);
    if (ends_line)
        fputc('\n', term->out);
    free(text);
    free(raw);
}

void plim_say_rest(const struct plim_terminal *term, size_t count, size_t shown, const char *noun)
{
    if (count > shown)
        plim_say(term, PLIM_FAINT, "  and %s\n",
                 plim_phrase_count((double)(count - shown), noun).text);
}

void plim_say_frame(const struct plim_terminal *term, const struct plim_stacks *stacks,
                    uint32_t stack, uint32_t position)
{
    plim_say(term, position == stacks->stacks.items[stack].blamed ? PLIM_PLAIN : PLIM_FAINT,
             "      %s %s\n", position == 0 ? "at" : "by",
             plim_phrase_frame(term->report, plim_stacks_frame(stacks, stack, position)).text);
}

void plim_say_stack(const struct plim_terminal *term, const struct plim_stacks *stacks,
                    uint32_t stack)
{
    if (stack == PLIM_NO_STACK)
        return;
    const uint32_t blamed = stacks->stacks.items[stack].blamed;
    const uint32_t first = blamed > MAX_FRAMES / 2 ? blamed - MAX_FRAMES / 2 : 0;
    const uint32_t depth = plim_workload_depth(stacks, stack);
    for (uint32_t i = first; i < depth && i < first + MAX_FRAMES; i++)
        plim_say_frame(term, stacks, stack, i);
}

void plim_say_source(const struct plim_terminal *term, const struct plim_result *result,
                     uint32_t stack)
{
    const char *source = stack != PLIM_NO_STACK ? plim_blamed_text(result, stack) : NULL;
    if (source == NULL)
        return;
    plim_say(term, PLIM_FAINT, "    %u │ ",
             plim_stacks_blamed(&result->recording.stacks, stack)->line);
    plim_say(term, PLIM_CYAN, "%s\n", plim_phrase("%s", source).text);
}
