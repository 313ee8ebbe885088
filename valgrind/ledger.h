/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "table.h"
#define ledger table
#define ledger_entry sim_entry
#define ledger_region sim_region
#define ledger_claim table_claim
#define LEDGER_REGION TABLE_REGION
#define LEDGER_NAME_SIZE TABLE_NAME_SIZE
