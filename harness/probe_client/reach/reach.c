#include "harness/probe_client/reach/reach.h"

#include "harness/probe_client/reach/look.h"
#include "harness/util/interrupt.h"

#include <stdlib.h>
#include <string.h>

/* The lines that are asked about, by the number of their frames. */
struct lines {
    bool *is_asked;
    size_t frames;
};

static bool is_asked(struct lines lines, uint32_t frame)
{
    return frame < lines.frames && lines.is_asked[frame];
}

/* A stack that never held a block at a snapshot has not been blamed yet, so any frame counts. */
static bool is_wanted(const struct plim_look *look, const struct plim_look_site *site,
                      struct lines lines)
{
    if (site->stack != PLIM_NO_STACK) {
        const struct plim_stack *stack = &look->client->recording->stacks.stacks.items[site->stack];
        return is_asked(lines, stack->frames[stack->blamed]);
    }
    for (size_t i = 0; i < site->depth; i++) {
        size_t count = 0;
        const uint32_t *frames =
            plim_symbols_frames(look->client->symbols, site->addresses[i] - 1, &count);
        while (count > 0) {
            if (is_asked(lines, frames[--count]))
                return true;
        }
    }
    return false;
}

/* By stack: what it has gained since the first snapshot under load. */
static double *find_gains(struct plim_client *client)
{
    double *gains = plim_calloc(client->recording->stacks.stacks.count, sizeof *gains);
    const struct plim_profile *profile = plim_client_heap_profile(client);
    const struct plim_snapshot *first = plim_profile_first(profile, PLIM_PHASE_LOAD);
    if (first == NULL)
        return gains;
    PLIM_VEC_EACH(const struct plim_holding, holding, &first->holdings)
        gains[holding->stack] -= holding->amount;
    PLIM_VEC_EACH(const struct plim_holding, holding,
                  &profile->snapshots.items[profile->snapshots.count - 1].holdings)
        gains[holding->stack] += holding->amount;
    return gains;
}

static struct plim_cohort *choose_cohorts(const struct plim_look *look, struct lines lines)
{
    struct plim_cohort *cohorts = plim_calloc(look->sites.count + 1, sizeof *cohorts);
    if (look->is_of_all)
        return cohorts;
    double *gains = find_gains(look->client);
    for (size_t i = 0; i < look->sites.count; i++) {
        const struct plim_look_site *site = &look->sites.items[i];
        cohorts[i + 1] = (struct plim_cohort){
            .wanted = site->record.made > 0 && is_wanted(look, site, lines),
            .rising = site->stack != PLIM_NO_STACK && gains[site->stack] > 0,
            .made = site->record.made,
            .longest_life = site->record.longest_life,
        };
    }
    free(gains);
    return cohorts;
}

static void add_fates(struct plim_look *look, const struct plim_cohort *cohorts,
                      struct plim_reachability *found)
{
    size_t *positions = plim_calloc(look->sites.count, sizeof *positions); /* plus 1 */
    for (size_t i = 0; i < look->sites.count; i++) {
        if (!cohorts[i + 1].wanted)
            continue;
        *PLIM_VEC_PUSH(&found->fates) =
            (struct plim_fate){plim_look_stack(look, &look->sites.items[i]), cohorts[i + 1].due,
                               .overdue = cohorts[i + 1].overdue};
        positions[i] = found->fates.count;
    }
    PLIM_VEC_EACH(struct plim_look_site, release, &look->releases) {
        const uint32_t made_by = release->record.made_by;
        uint32_t site = 0;
        if (plim_intern_find(&look->site_numbers, &made_by, sizeof made_by, &site) &&
            positions[site] != 0)
            *PLIM_VEC_PUSH(&found->fates.items[positions[site] - 1].freed_by) =
                (struct plim_holding){plim_look_stack(look, release),
                                      .blocks = (double)release->record.freed};
    }
    free(positions);
}

static bool has_unknown(const struct plim_reachability *found)
{
    PLIM_VEC_EACH(const struct plim_path, path, &found->paths) {
        if (path->root == PLIM_ROOT_UNKNOWN)
            return true;
    }
    return false;
}

static void find_paths(struct plim_look *look, struct plim_cohort *cohorts,
                       struct plim_reachability *found)
{
    plim_look_label_blocks(look);
    plim_look_find_roots(look);
    plim_graph_link(&look->graph);
    struct plim_search search =
        plim_search_run(&look->graph, look->has_all_blocks && look->pause.failure == 0);
    const struct plim_samples samples =
        look->is_of_all ? plim_sample_heap(&look->graph) : plim_sample_blocks(&search, cohorts);
    plim_look_name_paths(look, &search, cohorts, &samples, found);
    free(samples.items);
    plim_search_fini(&search);

    if (has_unknown(found) && look->pause.failure != 0)
        plim_recording_note(look->client->recording,
                            "It is not known whether some blocks are lost or held: the program's "
                            "threads could not be stopped to read their registers (ptrace: %s).",
                            strerror(look->pause.failure));
    else if (has_unknown(found))
        plim_recording_note(
            look->client->recording,
            "It is not known whether some blocks are lost or held: this jemalloc does not list all "
            "its blocks, so some could not be searched for pointers.");
}

/* Returns the channel's failure, and leaves that of reading in `*unreadable`. */
static int read_while_paused(struct plim_look *look, int *unreadable, struct plim_error *err)
{
    plim_pause_begin(&look->pause, look->client->pid, (pid_t)look->answerer.thread);
    const int rc = plim_look_ask_blocks(look, err);
    plim_pause_complete(&look->pause);
    *unreadable = rc == 0 ? plim_look_read(look) : 0;
    plim_pause_end(&look->pause);
    return rc;
}

static int take_look(struct plim_look *look, struct lines lines, struct plim_error *err)
{
    struct plim_recording *recording = look->client->recording;
    const double began = plim_now();
    int unreadable = 0;
    const int rc = read_while_paused(look, &unreadable, err);
    if (rc < 0)
        return rc;
    struct plim_reachability found = {.pause_seconds = plim_now() - began};
    struct plim_cohort *cohorts = choose_cohorts(look, lines);
    look->variables = plim_variables_create(look->client->symbols);
    if (unreadable == 0)
        find_paths(look, cohorts, &found);
    else
        plim_recording_note(recording,
                            "What holds the memory is not known: the program's memory cannot be "
                            "read (%s). That takes the permission to ptrace it.",
                            strerror(-unreadable));
    add_fates(look, cohorts, &found);
    plim_variables_destroy(look->variables);
    free(cohorts);
    plim_reachability_fini(&recording->reachability);
    recording->reachability = found;
    return 0;
}

static void look_fini(struct plim_look *look)
{
    PLIM_VEC_EACH(struct plim_look_site, site, &look->sites)
        free(site->addresses);
    PLIM_VEC_EACH(struct plim_look_site, site, &look->releases)
        free(site->addresses);
    PLIM_VEC_EACH(struct plim_look_root, root, &look->roots)
        free(root->name);
    PLIM_VEC_EACH(struct plim_look_stack, stack, &look->stacks) {
        free(stack->words);
        free(stack->frames.items);
    }
    free(look->stacks.items);
    free(look->roots.items);
    free(look->blocks.items);
    free(look->epoll_data.items);
    free(look->tls.items);
    free(look->mappings.items);
    free(look->pause.threads.items);
    free(look->releases.items);
    free(look->sites.items);
    free(look->modules.items);
    plim_intern_fini(&look->site_numbers);
    plim_graph_fini(&look->graph);
}

int plim_client_reach_lines(struct plim_client *client, const uint32_t *stacks, size_t count,
                            struct plim_error *err)
{
    if (count == 0 || plim_client_heap_profile(client) == NULL)
        return 0;
    const struct plim_stacks *all = &client->recording->stacks;
    const struct lines lines = {plim_calloc(all->frames.count, sizeof(bool)), all->frames.count};
    for (size_t i = 0; i < count; i++)
        lines.is_asked[plim_stacks_blamed(all, stacks[i]) - all->frames.items] = true;
    struct plim_look look = {.client = client};
    int rc = plim_look_ask_fates(&look, err);
    if (rc == 0)
        rc = take_look(&look, lines, err);
    look_fini(&look);
    free(lines.is_asked);
    return rc;
}

int plim_client_reach_all(struct plim_client *client, struct plim_error *err)
{
    struct plim_look look = {.client = client, .is_of_all = true};
    int rc = plim_look_ask_fates(&look, err);
    if (rc == 0)
        rc = take_look(&look, (struct lines){0}, err);
    look_fini(&look);
    return rc;
}

int plim_client_reach(struct plim_client *client, const struct plim_result *result,
                      struct plim_error *err)
{
    PLIM_VEC(uint32_t) stacks = {0};
    PLIM_VEC_EACH(const struct plim_site, site, &result->sites) {
        if (strcmp(site->series, PLIM_HEAP_BYTES) != 0 || result->verdict == PLIM_STEADY)
            continue;
        *PLIM_VEC_PUSH(&stacks) = site->stack;
        PLIM_VEC_EACH(const struct plim_share, part, &site->folded)
            *PLIM_VEC_PUSH(&stacks) = part->number;
    }
    const int rc = plim_client_reach_lines(client, stacks.items, stacks.count, err);
    free(stacks.items);
    return rc;
}
