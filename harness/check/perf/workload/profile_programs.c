// The made-up profile's programs, as files that have symbols and no code.
#include <elf.h>
#include <endian.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "profile.h"
#include "workload.h"

enum { kFunctions = sizeof kProfileFunctions / sizeof *kProfileFunctions };

struct Image {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  Elf64_Shdr sections[4];
  Elf64_Sym symbols[kFunctions + 1];
  char names[256];
};

static Elf64_Word add_name(struct Image* image, const char* name) {
  char* end = image->names + 1;
  while (*end != '\0') end += strlen(end) + 1;
  strcpy(end, name);
  return (Elf64_Word)(end - image->names);
}

static void write_program(const char* folder, enum ProgramIndex index) {
  const struct ProfileProgram* program = &kProfilePrograms[index];
  struct Image image = {
      .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                             BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
                 .e_type = program->mapped_at == program->linked_at ? ET_EXEC : ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(struct Image, segment),
                 .e_shoff = offsetof(struct Image, sections),
                 .e_ehsize = sizeof image.header,
                 .e_phentsize = sizeof image.segment,
                 .e_phnum = 1,
                 .e_shentsize = sizeof *image.sections,
                 .e_shnum = 4,
                 .e_shstrndx = 3},
      .segment = {PT_LOAD, PF_R | PF_X, kTextOffset, program->linked_at, program->linked_at,
                  program->size, program->size, 0x1000}};
  size_t count = 1;
  for (const struct ProfileFunction* it = kProfileFunctions; it != kProfileFunctions + kFunctions;
       ++it) {
    if (it->program != index || *it->name == '\0') continue;
    image.symbols[count++] = (Elf64_Sym){.st_name = add_name(&image, it->name),
                                         .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                         .st_shndx = 1,
                                         .st_value = program->linked_at + it->offset,
                                         .st_size = it->size};
  }
  image.sections[1] = (Elf64_Shdr){.sh_name = add_name(&image, ".text"),
                                   .sh_type = SHT_PROGBITS,
                                   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                   .sh_addr = program->linked_at,
                                   .sh_offset = kTextOffset,
                                   .sh_size = program->size};
  image.sections[2] = (Elf64_Shdr){.sh_name = add_name(&image, ".symtab"),
                                   .sh_type = SHT_SYMTAB,
                                   .sh_offset = offsetof(struct Image, symbols),
                                   .sh_size = count * sizeof *image.symbols,
                                   .sh_link = 3,
                                   .sh_info = 1,
                                   .sh_entsize = sizeof *image.symbols};
  image.sections[3] = (Elf64_Shdr){.sh_name = add_name(&image, ".strtab"),
                                   .sh_type = SHT_STRTAB,
                                   .sh_offset = offsetof(struct Image, names),
                                   .sh_size = sizeof image.names};
  char path[64];
  snprintf(path, sizeof path, "%s/%s", folder, program->name);
  FILE* file = fopen(path, "w");
  if (file == NULL || fwrite(&image, sizeof image, 1, file) != 1 ||
      fseek(file, (long)(kTextOffset + program->size), SEEK_SET) != 0 || fputc(0, file) != 0 ||
      fclose(file) != 0) {
    refuse(path);
  }
}

static void write_kernel_symbols(void) {
  const unsigned long long text = kProfilePrograms[kVmlinux].mapped_at;
  FILE* file = fopen("kallsyms", "w");
  if (file == NULL) refuse("kallsyms");
  fprintf(file, "%llx T _text\n", text);
  for (const struct ProfileFunction* it = kProfileFunctions; it != kProfileFunctions + kFunctions;
       ++it) {
    if (it->program == kVmlinux) fprintf(file, "%llx T %s\n", text + it->offset, it->name);
  }
  fprintf(file, "%llx T _etext\n", text + kProfilePrograms[kVmlinux].size);
  if (fclose(file) != 0) refuse("kallsyms");
}

void write_profile_programs(const char* folder) {
  for (enum ProgramIndex index = kApp; index < kVmlinux; ++index) write_program(folder, index);
  write_kernel_symbols();
}
