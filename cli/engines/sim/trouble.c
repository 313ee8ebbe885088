#include "engines/sim/trouble.h"

#include "run/signals.h"

#include <inttypes.h>

enum {
    EVEX_PREFIX = 0x62
};

static int check_table(const struct sim_table *table, const struct launch *launch,
                       tally_error *error)
{
    if (table->tool_version && table->tool_version != TABLE_VERSION)
        return FAIL(error, EPROTO,
                    "%s is from another release of Tally; build or install both again",
                    launch->name);
    if (table->entries_claimed > TABLE_MAX_ENTRIES)
        return FAIL(
            error, E2BIG,
            "--sim keeps %d processes and regions of threads at most; simulate less at once",
            TABLE_MAX_ENTRIES);
    return 0;
}

static int explain_no_start(struct launch *launch, struct result *result, tally_error *error)
{
    const char *command = result->command.items[0];
    launch->never_ran = launch->status == EXIT_NOT_FOUND || launch->status == EXIT_CANNOT_RUN ||
                        signals_interruption();
    if (signals_interruption())
        return FAIL(error, EINTR, "a signal came before %s had started", command);
    if (launch->status == EXIT_NOT_FOUND)
        return FAIL(error, ENOENT, "%s: command not found", command);
    return FAIL(error, ENOEXEC,
                "the simulator could not start '%s' (status %d); it runs scripts and x86-64 "
                "programs that you may read and execute, and that are not set-user-ID",
                command, launch->status);
}

static int check_instructions(const struct sim_entry *entry, struct result *result,
                              tally_error *error)
{
    const struct sim_process *process = &entry->process;
    if (!process->unknown_instruction_address)
        return 0;
    const uint8_t *bytes = process->unknown_instruction;
    const char *message = arena_format(
        result->arena,
        "%.*s used %s instruction (%02x %02x %02x %02x %02x at 0x%" PRIx64 "), which Valgrind "
        "lacks, and got SIGILL; for --sim, build it with -march=x86-64-v3, not -march=native",
        TEXT_ARGUMENT(entry_name(entry)), bytes[0] == EVEX_PREFIX ? "an AVX-512" : "an", bytes[0],
        bytes[1], bytes[2], bytes[3], bytes[4], process->unknown_instruction_address);
    if (!process->unknown_instruction_handled)
        return FAIL(error, ENOTSUP, "%s", message);
    result_note(result, "%s", message);
    return 0;
}

static void note_region(const struct sim_entry *entry, struct result *result)
{
    struct text name = entry_name(entry);
    if (entry->region.unmatched_ends)
        result_note(result, "region '%.*s' ended without having begun; those ends are ignored",
                    TEXT_ARGUMENT(name));
    if (entry->region.begins > entry->region.calls)
        result_note(result, "region '%.*s' began without ending; those calls are left out",
                    TEXT_ARGUMENT(name));
}

/* Counts are brought up to date at each system call, so a process that died in one lost none. */
static void note_killed(const struct sim_entry *entry, struct job *job)
{
    if (!job->escaped &&
        (entry->kind == TABLE_PROCESS_RUNNING || entry->kind == TABLE_PROCESS_IN_EXEC))
        job_note_escape(job, arena_format(job->result->arena,
                                          "%.*s was killed (SIGKILL), and its last counts are lost",
                                          TEXT_ARGUMENT(entry_name(entry))));
}

static int check_entries(const struct sim_table *table, struct job *job, tally_error *error)
{
    struct result *result = job->result;
    for (size_t i = 0; i < table_size(table); i++) {
        const struct sim_entry *entry = &table->entries[i];
        note_killed(entry, job);
        if (entry->kind == TABLE_REGION)
            note_region(entry, result);
        else if (check_instructions(entry, result, error))
            return -1;
        else if (entry->process.exec_obstacle)
            return FAIL(error, ENOEXEC,
                        "%.*s tried to start a %s program, which --sim cannot run; simulate the "
                        "command without that part",
                        TEXT_ARGUMENT(entry_name(entry)),
                        entry->process.exec_obstacle == EXEC_PRIVILEGED
                            ? "set-user-ID, privileged or unreadable"
                            : "32-bit");
    }
    return 0;
}

/* Valgrind starts most lines with "==PID==" or "--PID--". */
static struct text without_pid(struct text line)
{
    struct text mark;
    if (line.length && (line.start[0] == '=' || line.start[0] == '-'))
        text_split(&line, ' ', &mark);
    return line.start ? text_trim(line) : text_of("");
}

static int check_log(struct text log, struct result *result, tally_error *error)
{
    for (struct text line; text_split(&log, '\n', &line);) {
        line = without_pid(line);
        if (text_take_prefix(&line, "WARNING: unhandled amd64-linux syscall: "))
            result_note(result, "Valgrind lacks system call %.*s, so the command saw it fail",
                        TEXT_ARGUMENT(line));
        else if (text_contains(line, "--max-threads"))
            return FAIL(error, EAGAIN,
                        "--sim runs up to 1,024 threads at a time in a process; have the command "
                        "start fewer");
        else if (text_take_prefix(&line, "valgrind: ") || text_take_prefix(&line, "vex: ") ||
                 text_take_prefix(&line, "Valgrind's memory management: ") ||
                 text_take_prefix(&line, "EXEC FAILED: "))
            return FAIL(error, EIO, "Valgrind gave up on the command: %.*s", TEXT_ARGUMENT(line));
    }
    return 0;
}

int trouble_check(const struct table_file *file, struct job *job, tally_error *error)
{
    struct launch *launch = &job->command;
    struct result *result = job->result;
    const struct sim_table *table = file->table;
    if (check_table(table, launch, error) || check_entries(table, job, error) ||
        check_log(table_file_log(file, result->arena), result, error))
        return -1;
    return table->entries_claimed ? 0 : explain_no_start(launch, result, error);
}
