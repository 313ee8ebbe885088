#include "doctor/doctor.h"
#include "support/number.h"
#include "support/table.h"
#include "write/json.h"

static const char *const status_words[] = {"yes", "limited", "no"};

static const char *verdict_of(const struct verification *verification)
{
    return !value_known(&verification->counted)  ? "unavailable"
           : verification_is_wrong(verification) ? "wrong"
                                                 : "right";
}

static json_t *verification_to_json(const struct verification *verification)
{
    json_t *object = json_pack(
        "{sssssssIsIsI}", "event", verification->event, "work", verification->work, "verdict",
        verdict_of(verification), "expected", (json_int_t)verification->expected, "least",
        (json_int_t)verification->low, "most", (json_int_t)verification->high);
    value_to_json(&verification->counted, object);
    return object;
}

static json_t *to_json(const struct diagnosis *diagnosis)
{
    json_t *checks = json_array(), *verifications = json_array();
    VECTOR_EACH (finding, &diagnosis->findings)
        json_array_append_new(checks, json_pack("{ssssso}", "name", finding->name, "status",
                                                status_words[finding->status], "detail",
                                                json_text(finding->detail)));
    VECTOR_EACH (verification, &diagnosis->verifications)
        json_array_append_new(verifications, verification_to_json(verification));
    return json_pack("{sisososososo}", "format", 1, "cpu",
                     json_text(machine_name(diagnosis->machine)), "summary",
                     json_text(diagnosis->summary), "checks", checks, "verify", verifications,
                     "advice", json_text(diagnosis->advice));
}

static void write_findings(struct output *output, const struct diagnosis *diagnosis)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD};
    struct table table = {.arena = diagnosis->arena};
    table_column(&table, "check", ALIGN_LEFT);
    table_column(&table, "status", ALIGN_LEFT);
    table_column(&table, "detail", ALIGN_LEFT);
    VECTOR_EACH (finding, &diagnosis->findings) {
        table_text(&table, STYLE_BOLD, finding->name);
        table_text(&table, styles[finding->status], status_words[finding->status]);
        table_text(&table, STYLE_PLAIN, finding->detail);
    }
    table_write(&table, output);
}

static void write_verifications(struct output *output, const struct diagnosis *diagnosis)
{
    struct table table = {.arena = diagnosis->arena};
    table_column(&table, "event", ALIGN_LEFT);
    table_column(&table, "expected", ALIGN_RIGHT);
    table_column(&table, "counted", ALIGN_RIGHT);
    table_column(&table, "verdict", ALIGN_LEFT);
    table_column(&table, "detail", ALIGN_LEFT);
    VECTOR_EACH (verification, &diagnosis->verifications) {
        bool known = value_known(&verification->counted),
             wrong = verification_is_wrong(verification);
        table_text(&table, STYLE_BOLD, verification->event);
        table_integer(&table, STYLE_PLAIN, verification->expected);
        table_value(&table, STYLE_PLAIN, &verification->counted);
        table_text(&table,
                   !known  ? STYLE_DIM
                   : wrong ? STYLE_BAD
                           : STYLE_GOOD,
                   verdict_of(verification));
        if (wrong)
            table_cell(&table, STYLE_PLAIN, "%s; it should be %s to %s", verification->work,
                       number_grouped(verification->low).digits,
                       number_grouped(verification->high).digits);
        else
            table_text(&table, STYLE_DIM,
                       known ? verification->work : verification->counted.reason);
    }
    table_write(&table, output);
}

void doctor_write(struct output *output, const struct diagnosis *diagnosis)
{
    if (output->format == FORMAT_JSON) {
        output_json(output, to_json(diagnosis), false);
        return;
    }
    bool is_verified = diagnosis->verifications.count;
    output_paragraph(output, STYLE_BOLD, "%s", diagnosis->summary);
    output_gap(output);
    /* CSV holds one table. */
    if (!is_verified || output->format != FORMAT_CSV)
        write_findings(output, diagnosis);
    if (is_verified) {
        output_gap(output);
        write_verifications(output, diagnosis);
    }
    if (diagnosis->advice) {
        output_gap(output);
        output_paragraph(output, STYLE_PLAIN, "%s", diagnosis->advice);
    }
}
