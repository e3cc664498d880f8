/* The program: signals, output and exit statuses around one command. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "arguments.h"
#include "display.h"
#include "ranks.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_MISUSE, EXIT_UNTRUSTED, EXIT_SIGNAL = 128 };

static skua_job *running_job;
static volatile sig_atomic_t stop_signal;

static void on_stop_signal(int number)
{
    stop_signal = number;
    skua_job_cancel(running_job); /* NOLINT(bugprone-signal-handler): it only sets an atomic flag */
}

static void catch_signals(void (*handler)(int))
{
    static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGXCPU};
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        struct sigaction before, action = {.sa_handler = handler};
        /* Under nohup, a hang-up stays ignored. */
        if (!sigaction(stop_signals[i], NULL, &before) &&
            !(stop_signals[i] == SIGHUP && before.sa_handler == SIG_IGN))
            sigaction(stop_signals[i], &action, NULL);
    }
    /* A limit on the size of files is then a full disk, and gets its message. */
    signal(SIGXFSZ, SIG_IGN);
}

static bool write_output(void *progress, const char *bytes, size_t length)
{
    display_clear(progress);
    return fwrite(bytes, 1, length, stdout) == length && !fflush(stdout);
}

static int report_failure(const skua_error *err)
{
    size_t length = strlen(err->message);
    fprintf(stderr, "%s: %s%s", err->code == SKUA_ERR_INTERRUPTED ? "skua" : "error", err->message,
            length && err->message[length - 1] == '\n' ? "" : "\n");
    if (err->code == SKUA_ERR_INTERRUPTED && stop_signal)
        return EXIT_SIGNAL + stop_signal;
    bool is_usage_error =
        err->code == SKUA_ERR_ARGUMENT || err->code == SKUA_ERR_MODEL || err->code == SKUA_ERR_DATA;
    return is_usage_error ? EXIT_MISUSE : EXIT_FAILED;
}

static int print_result(skua_result *result, bool json)
{
    const char *output = json ? skua_result_json(result) : skua_result_text(result);
    if (!output || fputs(output, stdout) < 0 || (json && putchar('\n') < 0) || fflush(stdout)) {
        fprintf(stderr, "error: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    const char *warning;
    for (size_t i = 0; (warning = skua_result_warning(result, i)); i++)
        fprintf(stderr, "warning: %s\n", warning);
    return skua_result_trusted(result) ? EXIT_DONE : EXIT_UNTRUSTED;
}

static int run_command(skua_job *job, const arguments *args)
{
    display progress;
    display_start(&progress);
    if (!args->quiet)
        skua_job_on_progress(job, display_progress, &progress);
    if (!args->json)
        skua_job_on_output(job, write_output, &progress);
    running_job = job;
    catch_signals(on_stop_signal);
    skua_error err;
    skua_result *result = args->command->run(job, &args->operands, &err);
    display_clear(&progress);
    int status = result ? print_result(result, args->json) : report_failure(&err);
    catch_signals(SIG_DFL);
    skua_result_free(result);
    return status;
}

static int run_worker(skua_job *job, const skua_cluster *cluster)
{
    skua_error err;
    running_job = job;
    catch_signals(on_stop_signal);
    int status = skua_serve(job, cluster, &err) ? EXIT_DONE : report_failure(&err);
    catch_signals(SIG_DFL);
    return status;
}

static int run_on_rank(const ranks *all, arguments *args)
{
    skua_error err;
    skua_job *job = skua_job_new(&err);
    int status;
    if (!job) {
        status = report_failure(&err);
    } else if (all->rank) {
        status = run_worker(job, &all->cluster);
    } else {
        skua_job_set_syntax(job, SKUA_SYNTAX_COMMAND_LINE);
        skua_job_use_cluster(job, &all->cluster);
        status = arguments_apply(args, job, &err) ? run_command(job, args) : report_failure(&err);
    }
    skua_job_free(job);
    return status;
}

int main(int argc, const char **argv)
{
    skua_error err;
    arguments args = {0};
    ranks all = {0};
    int status = EXIT_DONE;
    if (!arguments_read_command(argc, argv, &args, &err))
        status = report_failure(&err);
    else if (args.command && args.command->uses_mpi && !ranks_join(&all, argv + 1, &err))
        status = all.rank ? EXIT_MISUSE : report_failure(&err);
    else if (args.command)
        status = run_on_rank(&all, &args);
    arguments_free(&args);
    ranks_leave(&all, status == EXIT_FAILED || status > EXIT_SIGNAL, status);
    return status;
}
