/*
 * Where things go in the address space. The simulator places the program's memory itself, so that
 * cache misses and branch misses do not depend on the kernel's random choices.
 */
#ifndef SIM_BASE_LAYOUT_H
#define SIM_BASE_LAYOUT_H

/* Below 2 GB, an address fits an instruction, and translated code can reach the program's data. */
#define LOW_LIMIT 0x80000000UL
#define IMAGE_ZONE 0x11a00000UL     /* programs that fix an address choose rounder ones */
#define IMAGE_ZONE_END 0x40000000UL /* where MAP_32BIT starts */
#define LOW_CODE_ZONE 0x60000000UL
#define CODE_ZONE_SIZE 0x18000000UL

/* The rest lies above AddressSanitizer's shadow. The simulator's own comes first. */
#define OWN_ZONE 0x104000000000UL
#define HIGH_CODE_ZONE OWN_ZONE
#define TABLE_ZONE (OWN_ZONE + TABLE_SIZE)
#define TABLE_SIZE 0x100000000UL
#define OWN_ZONE_END 0x108000000000UL

#define BREAK_ZONE OWN_ZONE_END
#define MAPPING_ZONE 0x200000000000UL
/* Each later thread maps memory in a zone of its own, so that no race decides an address. */
#define THREAD_ZONES 0x300000000000UL
#define THREAD_ZONE_SIZE 0x400000000UL
#define THREAD_ZONE_COUNT 1024
#define MAPPING_ZONE_END 0x6e0000000000UL
#define FIRST_STACK_POINTER 0x6f0000000000UL

#endif
