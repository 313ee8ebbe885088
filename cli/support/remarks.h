#include "result/remarks.h"
