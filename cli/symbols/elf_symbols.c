#include "symbols/elf_symbols.h"

#include <dwarf.h>
#include <string.h>

enum {
    RANK_OF_NAMELESS = -1000000,
    RANK_OF_STUBS
};

/* Of aliases, prefer the one that programmers write: malloc to __libc_malloc. */
static int64_t rank_of(const GElf_Sym *symbol, const char *name)
{
    return (symbol->st_size ? 100000 : 0) - 1000 * (int64_t)strspn(name, "_") +
           (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? 0 : 500) - (int64_t)strcspn(name, "@");
}

static bool names_code(const GElf_Sym *symbol, const char *name, Elf *elf, GElf_Word section)
{
    GElf_Shdr header;
    int type = GELF_ST_TYPE(symbol->st_info);
    if (section == SHN_UNDEF || !name[0] || name[0] == '$') /* Arm's marks for code and data */
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && gelf_getshdr(elf_getscn(elf, section), &header) &&
            header.sh_flags & SHF_EXECINSTR);
}

static void add_named(struct symbols *symbols, const struct image *image)
{
    int count = dwfl_module_getsymtab(image->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = 0;
        Elf *elf = NULL;
        const char *name =
            dwfl_module_getsym_info(image->module, i, &symbol, &address, &section, &elf, NULL);
        if (name && names_code(&symbol, name, elf, section))
            symbols_add(symbols, address - image->bias, symbol.st_size, name,
                        rank_of(&symbol, name));
    }
}

/* .eh_frame_hdr as every linker writes it: four bytes of version and encodings, a pointer, a count,
 * then pairs of offsets, the first of each to a function. */
static void add_nameless(struct symbols *symbols, Elf_Data *index, uint64_t address)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    int32_t pair[2];
    size_t position = sizeof usual + sizeof pair;
    if (!index || !index->d_buf || index->d_size < position ||
        memcmp(index->d_buf, usual, sizeof usual) != 0)
        return;
    for (; position + sizeof pair <= index->d_size; position += sizeof pair) {
        memcpy(pair, (const char *)index->d_buf + position, sizeof pair);
        symbols_add(symbols, address + (uint64_t)(int64_t)pair[0], 0, "", RANK_OF_NAMELESS);
    }
}

void elf_symbols_add(struct symbols *symbols, const struct image *image)
{
    add_named(symbols, image);
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        if (name && strncmp(name, ".plt", strlen(".plt")) == 0)
            symbols_add(symbols, header.sh_addr, header.sh_size, STUBS_NAME, RANK_OF_STUBS);
        else if (name && strcmp(name, ".eh_frame_hdr") == 0)
            add_nameless(symbols, elf_getdata(section, NULL), header.sh_addr);
    }
}
