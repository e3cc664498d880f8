/* Draws the hidden states of a fit, and writes them and its report. */
#include "api/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "api/report_data.h"
#include "api/series_csv.h"

/* Unless --paths says otherwise, paths.csv stays a file that people can open. */
enum { DEFAULT_VALUE_COUNT = 5000000, MIN_PATH_COUNT = 10 };

static bool write_text(const fit *f, const char *name, text *contents, skua_error *err)
{
    bool ok = contents->failed
                  ? error_out_of_memory(err)
                  : store_write(f->store, name, contents->chars, contents->length, err);
    text_free(contents);
    return ok;
}

static bool write_states(const fit *f, const series_summary *s, const plan_label *times,
                         skua_error *err)
{
    const ir_model *model = f->problem.model;
    text out = {0};
    text_printf(&out, "time,state," SERIES_CSV_BAND_HEADER);
    for (size_t row = 0; row < f->problem.plan->row_count; row++)
        for (size_t i = 0; i < model->state_count; i++)
            series_csv_append_band(&out, &times[row], model->states[i].name,
                                   &s->states[row * model->state_count + i]);
    return write_text(f, "states.csv", &out, err);
}

static bool write_paths(const fit *f, const posterior *p, const series_summary *s,
                        const plan_label *times, skua_error *err)
{
    size_t rows = f->problem.plan->row_count, states = f->problem.model->state_count;
    size_t count = MIN_PATH_COUNT + DEFAULT_VALUE_COUNT / (rows * (states + 4));
    if (f->options.given[OPTION_PATHS] || count > s->path_count)
        count = s->path_count;
    text out = {0}, prefix = {0};
    text_printf(&out, "path,chain,iteration,time");
    series_csv_append_names(&out, f->problem.model->states, states);
    for (size_t k = 0; k < count; k++) {
        /* Successive paths are from successive chains, so whole rounds of them are kept. */
        size_t i = k / p->draw_set->chain_count * s->path_count / count * p->draw_set->chain_count +
                   k % p->draw_set->chain_count;
        if (i >= s->path_count)
            break;
        prefix.length = 0;
        text_printf(&prefix, "\n%zu", k + 1);
        series_csv_append_origin(&prefix, p, posterior_get_draw_index(p, s->path_count, i));
        text_append(&prefix, ",", 1);
        for (size_t row = 0; !prefix.failed && row < rows; row++) {
            text_append(&out, prefix.chars, prefix.length);
            text_append(&out, times[row].chars, strlen(times[row].chars));
            series_csv_append_numbers(&out, s->paths.states + (i * rows + row) * states, states);
        }
    }
    text_append(&out, "\n", 1);
    out.failed |= prefix.failed;
    text_free(&prefix);
    return write_text(f, "paths.csv", &out, err);
}

static bool write_series(const fit *f, const posterior *p, const series_summary *s, skua_error *err)
{
    plan_label *times = series_csv_format_times(p->model);
    bool ok = (times || error_out_of_memory(err)) && write_states(f, s, times, err) &&
              write_paths(f, p, s, times, err);
    free(times);
    return ok;
}

static bool write_report(const fit *f, const posterior *p, series_summary *s, skua_error *err)
{
    json_t *described = report_describe(f, p, s, 1, err);
    text page = {0};
    bool ok = described && report_build_page(json_pack("[o]", described), NULL, &page, err) &&
              write_text(f, REPORT_FILE, &page, err);
    text_free(&page);
    return ok;
}

bool outputs_write(skua_job *job, fit *f, skua_result *result, skua_error *err)
{
    posterior p = analyses_get_posterior(job, f);
    series_summary s = {0};
    bool ok = report_draw_paths(f, &p, &s, result, err) &&
              (!s.states || write_series(f, &p, &s, err)) &&
              (f->options.no_report || write_report(f, &p, &s, err));
    series_free(&s);
    /* The draws are safe, and are still worth reporting. */
    if (!ok && err->code == SKUA_ERR_MEMORY) {
        result_warn(result, "outputs-omitted", false,
                    "the hidden states and the report are not all written: %s", err->message);
        return true;
    }
    return ok;
}
