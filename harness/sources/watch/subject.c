#include "harness/sources/watch/subject.h"

#include "harness/probe_client/procfs.h"
#include "harness/sources/watch/fitness.h"
#include "harness/util/interrupt.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double answer_seconds = 60;

struct plim_subject *plim_subject_create(const struct plim_subject_options *options,
                                         const struct plim_process *process, uint64_t round)
{
    struct plim_subject *subject = plim_calloc(1, sizeof *subject);
    subject->options = options;
    subject->process = *process;
    subject->name = plim_strdup(process->name);
    subject->first_round = subject->last_round = round;
    plim_result_init(&subject->result, subject->name);
    return subject;
}

void plim_subject_destroy(struct plim_subject *subject, struct plim_result *result)
{
    if (subject->image != 0) {
        plim_tracking_fini(&subject->tracking);
        plim_client_fini(&subject->client);
    }
    if (result != NULL)
        *result = subject->result;
    else
        plim_result_fini(&subject->result);
    free(subject->cause);
    free(subject->name);
    free(subject);
}

static int wait_for_answer(struct plim_channel *channel, struct plim_error *err)
{
    const struct plim_subject *subject = (const struct plim_subject *)channel;
    const double patience = plim_now() + answer_seconds;
    const int rc = plim_wait_readable(channel->fd, fmin(patience, subject->options->deadline));
    if (rc == -ETIMEDOUT && plim_now() >= patience)
        return plim_error_set(err, -EIO, "its probe has not answered for %.0f s", answer_seconds);
    return rc < 0 ? plim_error_set(err, -EINTR, "the run ended") : 0;
}

void plim_subject_hang_up(struct plim_subject *subject)
{
    if (subject->state != PLIM_SUBJECT_LINKED)
        return;
    struct plim_channel *channel = &subject->client.channel;
    close(channel->fd);
    channel->fd = -1;
    channel->start = channel->end = 0;
    subject->state = PLIM_SUBJECT_CUT_OFF;
}

void plim_subject_connect(struct plim_subject *subject, const struct plim_caller *caller)
{
    plim_subject_hang_up(subject);
    subject->state = PLIM_SUBJECT_LINKED;
    subject->client.channel.fd = caller->fd;
    if (subject->image != 0)
        return;
    subject->image = caller->greeting.image;
    free(subject->name);
    subject->name = plim_strdup(caller->greeting.name);
    free(subject->cause);
    subject->cause = NULL;
    subject->is_wrapper = plim_fitness_is_wrapper(subject->process.pid);
    plim_client_init(&subject->client, caller->fd, subject->process.pid, wait_for_answer,
                     &subject->result.recording);
    subject->client.runs_freely = true;
    subject->tracking = (struct plim_tracking){.client = &subject->client,
                                               .result = &subject->result,
                                               .config = subject->options->config,
                                               .eager = subject->options->marks};
}

static void reject(struct plim_subject *subject, char *cause)
{
    plim_subject_hang_up(subject);
    subject->state = PLIM_SUBJECT_UNFIT;
    subject->cause = cause;
}

static bool went_well(struct plim_subject *subject, int rc, const struct plim_error *err)
{
    if (rc == -EPIPE || rc == -EINTR)
        plim_subject_hang_up(subject);
    else if (rc < 0)
        reject(subject, plim_format("cannot be measured: %s", err->message));
    return rc >= 0;
}

bool plim_subject_greet(struct plim_subject *subject)
{
    if (subject->result.recording.allocator != NULL)
        return true;
    const char *cause = plim_fitness_of_process(subject->process.pid);
    if (cause != NULL) {
        reject(subject, plim_strdup(cause));
        return false;
    }
    struct plim_error err;
    return went_well(subject, plim_client_hello(&subject->client, &err), &err);
}

bool plim_subject_sample(struct plim_subject *subject, struct plim_moment moment,
                         double samples_left)
{
    if (!plim_subject_greet(subject))
        return false;
    struct plim_error err;
    if (!went_well(subject, plim_client_sample(&subject->client, moment, &err), &err))
        return false;
    subject->samples++;
    subject->result.recording.ops = moment.ops;
    subject->result.recording.seconds = moment.seconds;
    return went_well(subject, plim_tracking_step(&subject->tracking, moment, samples_left, &err),
                     &err) &&
           plim_subject_read_usage(subject);
}

static double private_resident_bytes(pid_t pid)
{
    static const char field[] = "RssAnon:";
    char text[4096];
    plim_procfs_read(plim_procfs_living_thread(pid), text, sizeof text, "status");
    const char *line = strstr(text, field);
    return line != NULL ? strtod(line + strlen(field), NULL) * 1024 : NAN;
}

bool plim_subject_read_usage(struct plim_subject *subject)
{
    struct plim_client *client = &subject->client;
    struct plim_error err;
    struct plim_record record;
    int rc =
        plim_channel_ask(&client->channel, (struct plim_request){.type = PLIM_ASK_USAGE}, &err);
    while (rc >= 0 && (rc = plim_client_read(client, &record, &err)) > 0) {
        if (record.type == PLIM_RECORD_USAGE)
            plim_record_take(&record, &subject->usage, sizeof subject->usage);
    }
    const double outside = private_resident_bytes(subject->process.pid) -
                           (double)subject->usage.allocator_resident_bytes -
                           (double)client->totals.own_resident_bytes;
    if (rc == 0 && !isnan(outside))
        subject->outside_bytes = outside;
    return went_well(subject, rc, &err);
}

bool plim_subject_read_mark(struct plim_subject *subject)
{
    struct plim_error err;
    struct plim_record record;
    int rc = plim_client_read(&subject->client, &record, &err);
    if (rc == 0 || (rc > 0 && record.type != PLIM_RECORD_MARK))
        rc = plim_error_set(&err, -EPROTO, "the process wrote over its connection to plimsoll");
    if (rc > 0)
        plim_record_take(&record, &subject->marked, sizeof subject->marked);
    return went_well(subject, rc, &err);
}

bool plim_subject_resume(struct plim_subject *subject, uint64_t marks_to_pass)
{
    struct plim_error err;
    const struct plim_request request = {PLIM_ASK_RESUME, .a = marks_to_pass};
    return went_well(subject, plim_channel_ask(&subject->client.channel, request, &err), &err);
}
