/* The features of the fixed CPU, as CPUID lists them. The simulator hides those that a host lacks.
 */
#ifndef ENGINES_SIM_X86_FEATURES_H
#define ENGINES_SIM_X86_FEATURES_H

#include <cpuid.h>

#define BASIC_ECX                                                                                  \
    (bit_SSE3 | bit_PCLMUL | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 |      \
     bit_MOVBE | bit_POPCNT | bit_AES | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C)
#define STRUCTURED_EBX (bit_BMI | bit_AVX2 | bit_BMI2)
#define EXTENDED_ECX (bit_LAHF_LM | bit_LZCNT)
#define EXTENDED 0x80000000U

#endif
