/* Prepares an import, runs it on the database or as a rehearsal, and passes each file's outcome to the report. */
#include "tools/import/run/job.h"

#include "tools/import/pipeline/rehearsal.h"
#include "tools/import/run/profile.h"

import_status import_job_prepare(struct import_job *job, const char *const *paths, size_t count, const char *database,
                                 struct problem *problem)
{
    struct import_settings *settings = &job->settings;
    const struct buffer *notes = &job->inputs.notes;

    import_status status = settings->profile_path ? profile_apply(settings, problem) : IMPORT_OK;
    if (status == IMPORT_OK)
        status = import_settings_finish(settings, problem);
    if (status == IMPORT_OK)
        status = inputs_find(&job->inputs, paths, count, database, settings->rejects_path,
                             settings->plan.options.decimal, problem);
    for (size_t at = 0; at < notes->length; at += strlen(notes->bytes + at) + 1)
        job->print(job->context, false, notes->bytes + at);
    if (status == IMPORT_OK)
        status = import_settings_tag(settings, &job->inputs, problem);
    if (status == IMPORT_OK && settings->rejects_path) {
        status = rejects_open(&job->rejects, settings->rejects_path, problem);
        settings->plan.rejects = status == IMPORT_OK ? &job->rejects : NULL;
    }
    return status;
}

static bool job_watch(void *context, uint64_t bytes, uint64_t points)
{
    const struct import_job *job = context;

    return job->watch(job->context, bytes, points);
}

static void file_heard(void *context, const struct input *input, struct outcome *outcome,
                       const struct summary_sink *summary)
{
    struct import_job *job = context;

    import_report_file(&job->report, input, outcome);
    if (job->settings.saved_profile_path && job->report.stored == 1 && outcome->status == IMPORT_OK &&
        !outcome->is_prose) {
        struct slice inferred = slice_of(buffer_text(&outcome->profile));
        struct problem problem;

        job->lacks_profile = (outcome->profile.failed ? PROBLEM_NO_MEMORY(&problem)
                                                      : profile_save(&job->settings, inferred, &problem)) != IMPORT_OK;
        if (job->lacks_profile)
            job->print(job->context, true, problem.text);
    }
    job->file(job->context, input, outcome, summary);
}

static void commit_heard(void *context, uint64_t expired, uint64_t repeated)
{
    struct import_report *report = &((struct import_job *)context)->report;

    report->expired += expired;
    report->repeated += repeated;
}

bool import_job_run(struct import_job *job, tsdb_snappy *snappy)
{
    struct import_plan plan = job->settings.plan;
    struct rehearsal rehearsal = {.open = job->open, .context = job->context, .threads = job->settings.threads};
    struct listener listener = {job, job_watch, file_heard, commit_heard};
    bool is_dry_run = job->settings.is_dry_run;
    struct db_sink *sink =
        is_dry_run ? db_sink_create(rehearsal_get, &rehearsal) : db_sink_create(job->open, job->context);
    struct problem problem;

    plan.snappy = snappy;
    plan.rehearsal = is_dry_run ? &rehearsal : NULL;
    job->report = (struct import_report){.print = job->print, .context = job->context, .is_dry_run = is_dry_run};

    import_status status = !sink        ? PROBLEM_NO_MEMORY(&problem)
                           : is_dry_run ? rehearsal_begin(&rehearsal, &problem)
                                        : IMPORT_OK;
    if (status == IMPORT_OK)
        status = import_inputs(&plan, job->inputs.items, job->inputs.count, sink, &listener, &problem);
    if (status != IMPORT_OK)
        job->print(job->context, true, problem.text);
    job->sink_seconds = sink && !is_dry_run ? db_sink_seconds(sink) : 0;
    db_sink_free(sink);
    rehearsal_end(&rehearsal);
    return import_report_end(&job->report, job->inputs.count) && !job->lacks_profile;
}

void import_job_free(struct import_job *job)
{
    if (job->settings.plan.rejects)
        rejects_close(&job->rejects);
    inputs_free(&job->inputs);
    import_settings_free(&job->settings);
}
