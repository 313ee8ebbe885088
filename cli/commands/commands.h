/* The subcommands. argv[0] is the subcommand's name, and the result is the exit status. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "base/arena.h"

#define SUBCOMMAND __attribute__((weak))

SUBCOMMAND int stat_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int compare_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int report_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int list_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int encode_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int decode_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int plan_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int import_command(struct arena *arena, int argc, char **argv);
SUBCOMMAND int doctor_command(struct arena *arena, int argc, char **argv);

#endif
