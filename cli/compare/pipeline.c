/* Reads just enough of sh's and bash's grammar to find where each stage of a pipeline starts. */
#include "compare/pipeline.h"

#include "base/buffer.h"
#include "base/vector.h"

/*
 * A stage runs in a subshell, which can make the script fail only by a signal. The guard's cost is
 * counted with the command's, so it forks as little as it can. `&& :` keeps $? under set -e. When
 * SIGPIPE ends bash itself, its EXIT trap would see the status of the command before.
 */
static const char prelude[] =
    "trap 'exit 1' USR1; _tally_check() { case $? in 0|141) ;; *) echo \"tally: a program before "
    "a | ended with status $?; to allow that, write { PROGRAM || true; } |\" >&2; "
    "kill -USR1 \"$$\"; esac; }; "
    "_tally_stage() { trap 'exit 141' PIPE; trap _tally_check EXIT; return \"$1\"; }; ";
static const char stage_start[] = "{ _tally_stage \"$?\" && :; ";

enum {
    DEEPEST_NESTING = 200
};

struct scanner {
    struct arena *arena;
    const char *script, *next;
    size_t *stages_starting; /* for each byte of the script */
    bool *stage_ends, has_stages;
    bool may_lose_trap;    /* to an exec or another trap, unless a second subshell holds it */
    string_list here_ends; /* of the here-documents that start on the next line */
    int depth;
};

static void scan_list(struct scanner *scanner, const char *closer);

static bool take(struct scanner *scanner, const char *token)
{
    size_t length = strlen(token);
    if (strncmp(scanner->next, token, length) != 0)
        return false;
    scanner->next += length;
    return true;
}

static void skip_past(struct scanner *scanner, char end)
{
    scanner->next = strchrnul(scanner->next, end);
    scanner->next += *scanner->next != '\0';
}

/* The rest of an arithmetic expression, after its two opening parentheses. */
static void skip_arithmetic(struct scanner *scanner)
{
    for (int open = 2; open && *scanner->next; scanner->next++)
        open += (*scanner->next == '(') - (*scanner->next == ')');
}

static void skip_character(struct scanner *scanner)
{
    scanner->next += scanner->next[0] == '\\' && scanner->next[1] ? 2 : 1;
}

/* Stops before one of `ends` that no quote or substitution hides. */
static void scan_until(struct scanner *scanner, const char *ends)
{
    bool is_quoted = *ends == '"';
    if (++scanner->depth > DEEPEST_NESTING)
        skip_past(scanner, '\0');
    while (!strchr(ends, *scanner->next)) {
        const char *inner_end = NULL;
        if (take(scanner, "$((")) {
            skip_arithmetic(scanner);
        } else if (take(scanner, "$(")) {
            scan_list(scanner, ")");
        } else if (!is_quoted && take(scanner, "$'")) {
            while (*scanner->next && !take(scanner, "'"))
                skip_character(scanner);
        } else if (!is_quoted && strchr("@!?*+", *scanner->next) && scanner->next[1] == '(') {
            scanner->next += 2;
            scan_until(scanner, ")");
            take(scanner, ")");
        } else if (!is_quoted && take(scanner, "'")) {
            skip_past(scanner, '\'');
        } else if (take(scanner, "`")) {
            scan_list(scanner, "`");
        } else if (take(scanner, "${") || take(scanner, "\"")) {
            inner_end = scanner->next[-1] == '{' ? "}" : "\"";
            scan_until(scanner, inner_end);
            take(scanner, inner_end);
        } else {
            skip_character(scanner);
        }
    }
    scanner->depth--;
}

static struct text scan_word(struct scanner *scanner, const char *closer)
{
    const char *start = scanner->next;
    scan_until(scanner, *closer == '`' ? " \t\n|&;<>()`" : " \t\n|&;<>()");
    return (struct text){start, (size_t)(scanner->next - start)};
}

static void note_here_document(struct scanner *scanner)
{
    take(scanner, "-");
    scanner->next += strspn(scanner->next, " \t");
    struct text word = scan_word(scanner, "");
    struct buffer end = {.arena = scanner->arena};
    for (size_t i = 0; i < word.length; i++)
        buffer_repeat(&end, word.start[i], !strchr("'\"\\", word.start[i]));
    VECTOR_PUSH(scanner->arena, &scanner->here_ends, buffer_string(&end));
}

static void skip_here_documents(struct scanner *scanner)
{
    VECTOR_EACH (end, &scanner->here_ends)
        for (bool is_last = false; !is_last && *scanner->next; skip_past(scanner, '\n'))
            is_last = text_equals(
                text_trim((struct text){scanner->next, strcspn(scanner->next, "\n")}), *end);
    scanner->here_ends.count = 0;
}

/* The word that closes a compound command, "" after another reserved word, or else NULL. */
static const char *closer_of(struct text word)
{
    static const char *const reserved[][2] = {
        {"{", "}"},        {"if", "fi"},      {"case", "esac"}, {"for", "done"},
        {"while", "done"}, {"until", "done"}, {"then", ""},     {"elif", ""},
        {"else", ""},      {"do", ""},        {"!", ""},        {"select", "done"}};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_equals(word, reserved[i][0]))
            return reserved[i][1];
    return NULL;
}

/* Where the scan of a list of commands stands. */
struct list_state {
    const char *stage; /* the start of the present one, or NULL between stages */
    bool expects_command, expects_pattern;
};

static void end_stage(struct scanner *scanner, struct list_state *list, const char *bar)
{
    if (bar && list->stage) {
        scanner->stages_starting[list->stage - scanner->script]++;
        scanner->stage_ends[bar - scanner->script] = scanner->has_stages = true;
    }
    list->stage = NULL;
    list->expects_command = true;
}

static bool scan_operator(struct scanner *scanner, struct list_state *list)
{
    const char *start = scanner->next;
    if (take(scanner, "\n")) {
        skip_here_documents(scanner);
        end_stage(scanner, list, NULL);
    } else if (list->expects_pattern && strchr("(|)", *start)) {
        list->expects_pattern = *scanner->next++ != ')';
        end_stage(scanner, list, NULL);
    } else if (take(scanner, ";;") || take(scanner, ";&")) {
        list->expects_pattern = true;
        end_stage(scanner, list, NULL);
    } else if (take(scanner, "||") || take(scanner, ";") || take(scanner, ")") ||
               (start[1] != '>' && take(scanner, "&"))) {
        end_stage(scanner, list, NULL);
    } else if (take(scanner, "|")) {
        end_stage(scanner, list, start);
    } else if (*start == '#') {
        scanner->next = strchrnul(start, '\n');
    } else {
        return take(scanner, " ") || take(scanner, "\t") || take(scanner, "\\\n");
    }
    return true;
}

/* Takes what belongs to a command's first word in bash. True if a command may still follow. */
static bool scan_bash_keyword(struct scanner *scanner, struct text word)
{
    const char *end = text_equals(word, "[[") ? strstr(scanner->next, " ]]") : NULL;
    if (end)
        scanner->next = end;
    if (!text_equals(word, "function"))
        return text_equals(word, "time");
    scanner->next += strspn(scanner->next, " \t");
    scan_word(scanner, "");
    return true;
}

/* A redirection, a word or a compound command. False if it is the word that closes the list. */
static bool scan_part(struct scanner *scanner, struct list_state *list, const char *closer)
{
    const char *start = scanner->next;
    const char *inner = NULL;
    bool precedes_command = false;
    if (take(scanner, "((")) {
        skip_arithmetic(scanner);
        precedes_command = true;
    } else if (take(scanner, "(")) {
        inner = ")";
    } else if (!take(scanner, "<<<") && take(scanner, "<<")) {
        note_here_document(scanner);
    } else if (strchr("<>&", *start)) {
        scanner->next += strspn(scanner->next, "<>&");
        take(scanner, scanner->next[-1] == '>' ? "|" : "");
    } else {
        struct text word = scan_word(scanner, closer);
        if (list->expects_command && text_equals(word, closer))
            return false;
        bool is_first = list->expects_command && !list->expects_pattern;
        inner = is_first ? closer_of(word) : NULL;
        precedes_command = is_first && scan_bash_keyword(scanner, word);
        scanner->may_lose_trap |=
            text_equals(word, "exec") || text_equals(word, "trap") ||
            (is_first &&
             (text_equals(word, ".") || text_equals(word, "source") || text_equals(word, "eval")));
    }
    if (inner && !*inner) {
        end_stage(scanner, list, NULL);
        return true;
    }
    if (inner)
        scan_list(scanner, inner);
    list->stage = list->stage ? list->stage : start;
    /* A function's body, or a closing word, may follow a compound command. */
    list->expects_command = inner || precedes_command;
    return true;
}

static void scan_list(struct scanner *scanner, const char *closer)
{
    struct list_state list = {.expects_command = true,
                              .expects_pattern = strcmp(closer, "esac") == 0};
    bool closes_anywhere = *closer == ')' || *closer == '`';
    if (++scanner->depth > DEEPEST_NESTING)
        skip_past(scanner, '\0');
    while (*scanner->next && !(closes_anywhere && take(scanner, closer)) &&
           (scan_operator(scanner, &list) || scan_part(scanner, &list, closer)))
        continue;
    scanner->depth--;
}

const char *pipeline_guard(struct arena *arena, const char *script)
{
    size_t length = strlen(script);
    struct scanner scanner = {.arena = arena,
                              .script = script,
                              .next = script,
                              .stages_starting = ARENA_NEW(arena, size_t, length + 1),
                              .stage_ends = ARENA_NEW(arena, bool, length + 1)};
    scan_list(&scanner, "\n");
    if (!scanner.has_stages)
        return script;
    struct buffer guarded = {.arena = arena};
    buffer_add(&guarded, prelude);
    for (size_t i = 0; i < length; i++) {
        for (size_t count = scanner.stages_starting[i]; count; count--) {
            buffer_add(&guarded, stage_start);
            buffer_add(&guarded, scanner.may_lose_trap ? "( " : "");
        }
        if (scanner.stage_ends[i])
            buffer_add(&guarded, scanner.may_lose_trap ? " ); } " : " ; } ");
        buffer_repeat(&guarded, script[i], 1);
    }
    return buffer_string(&guarded);
}
