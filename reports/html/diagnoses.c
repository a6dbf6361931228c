/* The findings that are not growth: a stall's cycle and threads, and Memcheck's errors. */
#include "reports/html/section.h"
#include "reports/markup.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include <stdlib.h>

enum {
    MAX_CYCLE = 16,
    MAX_THREADS = 64,
    MAX_ERRORS = 50,
    OPEN_ERRORS = 3,
    STEP_HEIGHT = 80,
};

/* Follows the waits from the first thread in a cycle. Returns 0 unless they lead back to it. */
static size_t trace_cycle(const struct plim_recording *recording,
                          const struct plim_thread_state *cycle[MAX_CYCLE])
{
    const struct plim_thread_state *at = plim_cycle_start(recording);
    for (size_t length = 0; at != NULL && length < MAX_CYCLE;) {
        cycle[length++] = at;
        at = plim_thread_of(recording, at->blocked_by);
        if (at == cycle[0])
            return length;
    }
    return 0;
}

static struct plim_phrase whereabouts(const struct plim_section *section,
                                      const struct plim_thread_state *thread)
{
    if (thread->stack == PLIM_NO_STACK)
        return plim_phrase("%s", "");
    const struct plim_frame *frame =
        plim_stacks_blamed(&section->result->recording.stacks, thread->stack);
    return plim_phrase("in %s", plim_phrase_frame(section->report, frame).text);
}

/* The threads down the page, each with an arrow to the next, and the last arrow back to the top. */
void plim_html_cycle(const struct plim_section *section)
{
    FILE *out = section->out;
    const struct plim_recording *recording = &section->result->recording;
    const struct plim_thread_state *cycle[MAX_CYCLE];
    const size_t length = trace_cycle(recording, cycle);
    if (length == 0)
        return;
    plim_markup(out,
                "<div class=\"scroll\"><svg class=\"cycle\" width=\"100%%\" height=\"%zu\" "
                "font-size=\"14\" font-family=\"sans-serif\">\n",
                length * STEP_HEIGHT + 8);
    for (size_t i = 0; i < length; i++) {
        const bool last = i + 1 == length;
        plim_markup(out, "<g transform=\"translate(40 %zu)\">", i * STEP_HEIGHT + 14);
        fputs("<path fill=\"none\" stroke=\"#c4321f\" stroke-width=\"2\" d=\"", out);
        if (last)
            plim_markup(out,
                        "M0,10V52q0,10 -10,10H-26q-10,0 -10,-10V%dq0,-10 10,-10H-11m-6,-5l6,5l-6,5",
                        10 - (int)i * STEP_HEIGHT);
        else
            plim_markup(out, "M0,10V%dm-5,-6l5,6l5,-6", STEP_HEIGHT - 11);
        plim_markup(out,
                    "\"/><circle r=\"6\" fill=\"#c4321f\"/>"
                    "<text x=\"16\" y=\"5\" font-weight=\"bold\">%s</text>"
                    "<text class=\"place\" x=\"16\" y=\"24\">%s</text><text x=\"16\" y=\"48\">"
                    "waits for <tspan font-weight=\"bold\">%s</tspan>, held by %s</text></g>\n",
                    plim_phrase_thread(cycle[i]).text, whereabouts(section, cycle[i]).text,
                    plim_shortened(cycle[i]->waits_for, 80).text,
                    plim_phrase_thread(cycle[last ? 0 : i + 1]).text);
    }
    fputs("</svg></div>\n", out);
}

static void write_thread(const struct plim_section *section, const struct plim_thread_state *thread,
                         bool open)
{
    plim_markup(section->out, "<details class=\"panel\"%s><summary><b>%s</b>%s %s</summary>\n",
                open ? " open" : "", plim_phrase_thread(thread).text,
                thread->in_cycle ? ", in the cycle," : "",
                plim_phrase_blockage(&section->result->recording, thread).text);
    plim_html_code(section, thread->stack);
    fputs("</details>\n", section->out);
}

void plim_html_threads(const struct plim_section *section)
{
    const struct plim_recording *recording = &section->result->recording;
    if (recording->stalled_threads.count == 0)
        return;
    fputs("<h3>Threads</h3>\n", section->out);
    struct plim_threads threads = plim_cycle_first(recording);
    for (size_t i = 0; i < threads.count && i < MAX_THREADS; i++)
        write_thread(section, threads.items[i], i == 0 || threads.items[i]->in_cycle);
    plim_html_not_shown(section->out, threads.count, MAX_THREADS, "more thread");
    free(threads.items);
}

void plim_html_memory_errors(const struct plim_section *section)
{
    const struct plim_recording *recording = &section->result->recording;
    if (recording->memory_errors.count == 0)
        return;
    fputs("<h3>What Memcheck found</h3>\n", section->out);
    for (size_t i = 0; i < recording->memory_errors.count && i < MAX_ERRORS; i++) {
        const struct plim_memory_error *error = &recording->memory_errors.items[i];
        plim_markup(section->out,
                    "<details class=\"panel\"%s><summary><b>%s</b> <span class=\"place\">%s</span>"
                    "</summary>\n",
                    i < OPEN_ERRORS ? " open" : "", error->what, error->kind);
        plim_html_code(section, error->stack);
        if (error->related != NULL)
            plim_markup(section->out, "<p>%s</p>\n", error->related);
        plim_html_code(section, error->related_stack);
        fputs("</details>\n", section->out);
    }
    plim_html_not_shown(section->out, recording->memory_errors.count, MAX_ERRORS, "more error");
}
