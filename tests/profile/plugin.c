#include "burn.h"

void in_plugin(long milliseconds)
{
    burn(milliseconds);
}
