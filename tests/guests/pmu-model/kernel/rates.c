// SPDX-License-Identifier: MIT
/* /proc/pmu: each line is "UNIT SELECTOR RATE [COUNTERS]", and takes effect as it is written. */
#include "model.h"

#include <linux/hash.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

static const char *const unit_names[] = {"core", "atom", "df", "l3", "umc", "watts"};

struct rule {
    enum unit unit;
    u64 event;
    u64 rate;     /* a millisecond; for WATTS, in watts */
    u32 counters; /* mask of the general counters that can count it; 0 for all */
    bool used, given;
};

/* A hash table, since time spent here counts as the guest kernel's. */
enum {
    RULE_BITS = 13,
    RULES = 1 << RULE_BITS
};
static struct rule rules[RULES];
static unsigned rule_count;

static struct rule *find_rule(enum unit unit, u64 event, bool add)
{
    unsigned i = hash_64(event * ARRAY_SIZE(unit_names) + unit, RULE_BITS);
    for (; rules[i].used; i = (i + 1) % RULES)
        if (rules[i].unit == unit && rules[i].event == event)
            return &rules[i];
    if (!add || rule_count >= RULES / 2)
        return NULL;
    rule_count++;
    rules[i] = (struct rule){unit, event, .used = true};
    return &rules[i];
}

bool has_rate(enum unit unit, u64 event)
{
    struct rule *rule = find_rule(unit, event, false);
    return rule && rule->given;
}

static u64 rate_on(const struct rule *rule, unsigned counter)
{
    bool able = !rule->counters || counter >= FIXED || rule->counters & BIT(counter);
    return able ? rule->rate * MSEC_PER_SEC : 0;
}

/* Events a second. A unit mask without a rule of its own counts the sum of its bits. */
u64 rate_of(enum unit unit, u64 event, unsigned counter)
{
    struct rule *rule = find_rule(unit, event, false);
    u64 sum = 0;
    if (rule && rule->given)
        return rate_on(rule, counter);
    for (u64 bit = 0x100; bit <= 0x8000; bit <<= 1)
        if (event & bit && (rule = find_rule(unit, (event & ~0xff00ull) | bit, false)))
            sum += rate_on(rule, counter);
    if (!sum && unit != WATTS)
        find_rule(unit, event, true); /* so that /proc/pmu shows what had no rate */
    return sum;
}

static void refresh_rates(void *unused)
{
    struct thread *thread = enter();
    for (unsigned i = 0; i < COUNTERS; i++)
        set_selector(thread, i, thread->counter[i].select);
    refresh_shared_rates();
    leave(thread);
}

static int add_rule(const char *line)
{
    char name[8];
    u64 event, rate;
    u32 counters = 0;
    if (sscanf(line, "%7s %llx %llu %x", name, &event, &rate, &counters) < 3)
        return -EINVAL;
    int unit = match_string(unit_names, ARRAY_SIZE(unit_names), name);
    if (unit < 0)
        return -EINVAL;
    struct rule *rule = find_rule(unit, event, true);
    if (!rule)
        return -ENOSPC;
    rule->rate = rate, rule->counters = counters, rule->given = true;
    return 0;
}

/* Takes whole lines only, so the writer sends again a line that did not fit. */
static ssize_t write_rules(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
    size_t length = min(size, PAGE_SIZE);
    char *text = memdup_user_nul(from, length), *line = text, *end;
    int error = 0;
    if (IS_ERR(text))
        return PTR_ERR(text);
    for (; !error && (end = strchr(line, '\n')); line = end + 1) {
        *end = 0;
        error = add_rule(line);
    }
    length = line - text;
    kfree(text);
    on_each_cpu(refresh_rates, NULL, true);
    return error ?: length ?: -EINVAL;
}

static int show_rules(struct seq_file *file, void *unused)
{
    for (struct rule *rule = rules; rule < rules + RULES; rule++) {
        if (!rule->used)
            continue;
        seq_printf(file, "%s %#llx %llu", unit_names[rule->unit], rule->event, rule->rate);
        if (rule->counters)
            seq_printf(file, " %#x", rule->counters);
        seq_puts(file, rule->given ? "\n" : " unknown\n");
    }
    return 0;
}

static int open_rules(struct inode *inode, struct file *file)
{
    return single_open_size(file, show_rules, NULL, RULES * 16);
}

static int __init add_proc_file(void)
{
    static const struct proc_ops operations = {.proc_open = open_rules,
                                               .proc_read = seq_read,
                                               .proc_write = write_rules,
                                               .proc_release = single_release};
    return proc_create("pmu", 0644, NULL, &operations) ? 0 : -ENOMEM;
}
device_initcall(add_proc_file);
