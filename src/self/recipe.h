#include "self/thread_plan.h"
#define recipe thread_plan
#define recipe_counter thread_plan_counter
#define recipe_group thread_plan_group
#define recipe_sum thread_plan_sum
#define recipe_column thread_plan_column
#define recipe_make thread_plan_make
#define recipe_end_trial thread_plan_end_trial
#define recipe_free thread_plan_free
#define recipe_check thread_plan_check
#define recipe_difference thread_plan_difference
#define RECIPE_MOST_MEMBERS THREAD_PLAN_MOST_MEMBERS
#define RECIPE_MOST_SUMS THREAD_PLAN_MOST_SUMS
