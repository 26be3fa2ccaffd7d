// Numbers call sites, files and launched programs in the shared tables, the same in every process.
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

_Static_assert(CALL_ROWS <= 1 << CALLS_ROW_BITS, "a site's key has no room for the row");
_Static_assert(CALLS_SITES <= 1 << SITE_NUMBER_BITS, "a cache entry has no room for the site");

enum { CACHE_PROBES = 8 };

uint64_t site_cache[1 << SITE_CACHE_BITS];

static char program_path[CALLS_PATH_BYTES];
static uint64_t program_file;
static int (*real_dlclose)(void*);

struct Bytes {
    const void* start;
    size_t size;
};

static uint64_t hash_bytes(uint64_t hash, struct Bytes bytes) {
    for (size_t at = 0; at < bytes.size; ++at)
        hash = (hash ^ ((const uint8_t*)bytes.start)[at]) * 0x100000001b3;
    return hash;
}

static struct Bytes text_bytes(const char* text) {
    return (struct Bytes){text, length((Word)text)};
}

/// The key's number, or 0 if the table is full. A key is written before its slot, so no one has to wait.
static uint32_t number_of(uint32_t* next, uint32_t* slots, uint64_t* keys, uint32_t capacity, uint64_t key) {
    uint32_t fresh = 0;
    const uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;
    for (uint32_t probe = 0; probe < 2 * capacity; ++probe) {
        uint32_t* slot = &slots[(hash + probe) & (2 * capacity - 1)];
        uint32_t number = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (number == 0) {
            if (fresh == 0 && LOAD(*next) < capacity) fresh = ATOMIC_ADD(*next, 1);
            if (fresh == 0 || fresh >= capacity) return 0;
            STORE(keys[fresh], key);
            if (__atomic_compare_exchange_n(slot, &number, fresh, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE)) {
                return fresh;
            }
        }
        if (number < capacity && LOAD(keys[number]) == key) return number;
    }
    return 0;
}
#define NUMBER_OF(table, key) \
    number_of(&(table).next, (table).slots, (table).keys, sizeof(table).keys / sizeof(table).keys[0], key)

/// A path too long is cut, and then names no file.
static void append_path(char* path, size_t used, struct Bytes text) {
    const size_t room = CALLS_PATH_BYTES - 1 - used;
    move((Word)(path + used), (Word)text.start, text.size < room ? text.size : room, room);
}

static void write_absolute_path(char* path, struct Bytes name) {
    long used = 0;
    if (*(const char*)name.start != '/') {
        const int saved_errno = errno;
        used = syscall(SYS_getcwd, path, CALLS_PATH_BYTES - 1);
        errno = saved_errno;
        if (used > 0) path[used - 1] = '/';
    }
    append_path(path, used > 0 ? (size_t)used : 0, name);
}

static struct Bytes find_build_id(const Elf64_Phdr* segments, size_t count, Word bias) {
    for (const Elf64_Phdr* segment = segments; segment < segments + count; ++segment) {
        if (segment->p_type != PT_NOTE || segment->p_align != 4) continue;
        const Word end = bias + segment->p_vaddr + segment->p_memsz;
        for (Word at = bias + segment->p_vaddr; at + sizeof(Elf64_Nhdr) <= end;) {
            const Elf64_Nhdr* note = (const Elf64_Nhdr*)at;
            const Word contents = at + sizeof *note + ((note->n_namesz + 3UL) & ~3UL);
            at = contents + ((note->n_descsz + 3UL) & ~3UL);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                *(const char*)(note + 1) == 'G' && note->n_descsz <= CALLS_BUILD_ID_BYTES) {
                return (struct Bytes){(const void*)contents, note->n_descsz};
            }
        }
    }
    return (struct Bytes){NULL, 0};
}

static struct Bytes module_build_id(const Elf64_Ehdr* header, Word bias) {
    const bool readable = header->e_ident[EI_MAG0] == ELFMAG0 && header->e_ident[EI_MAG1] == ELFMAG1 &&
                          header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= SMALLEST_PAGE;
    if (!readable) return (struct Bytes){NULL, 0};
    return find_build_id((const Elf64_Phdr*)((Word)header + header->e_phoff), header->e_phnum, bias);
}

static uint64_t file_number(const char* path, struct Bytes build_id) {
    const struct Bytes name = text_bytes(path);
    const uint32_t number = NUMBER_OF(shared->file_numbers, hash_bytes(hash_bytes(1, name), build_id));
    struct CallFile* file = &shared->files[number];
    if (number >= CALLS_FIRST_FILE && name.size > 0 && LOAD(file->path[0]) == 0) {
        move((Word)file->build_id, (Word)build_id.start, build_id.size, sizeof file->build_id);
        file->build_id_size = build_id.size;
        write_absolute_path(file->path, name);
    }
    return number;
}

void identify_program(void) {
    if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program_path, sizeof program_path - 1) < 0) {
        write_absolute_path(program_path, text_bytes((const char*)getauxval(AT_EXECFN)));
    }
    program_file = file_number(program_path, (struct Bytes){NULL, 0});
}

/// The loaded file that holds an address, and where its ELF header is; null for generated code.
static const struct link_map* find_module(Word address, const Elf64_Ehdr** header) {
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;  // Takes no lock, unlike dladdr.
    if (_dl_find_object((void*)address, &found) != 0) return NULL;
    *header = found.dlfo_map_start;
    // A program whose segments leave holes is found segment by segment.
    if (found.dlfo_link_map->l_name[0] == 0)
        *header = (const Elf64_Ehdr*)(getauxval(AT_PHDR) & -SMALLEST_PAGE);
    return found.dlfo_link_map;
#else
    Dl_info found;
    struct link_map* module = NULL;
    if (dladdr1((void*)address, &found, (void**)&module, RTLD_DL_LINKMAP) == 0) return NULL;
    *header = found.dli_fbase;
    return module;
#endif
}

static unsigned number_site(enum CallRow row, Word caller) {
    uint64_t file = CALLS_NO_FILE;
    uint64_t address = 0;
    const Elf64_Ehdr* header = NULL;
    const struct link_map* module = find_module(caller - 1, &header);
    if (module != NULL && (caller - module->l_addr) >> (64 - CALLS_ADDRESS_SHIFT) == 0) {
        const char* path = module->l_name[0] != 0 ? module->l_name : program_path;
        file = file_number(path, module_build_id(header, module->l_addr));
        if (file != CALLS_FILE_OVERFLOW) address = caller - module->l_addr;
    }
    const uint64_t key = row | program_file << CALLS_PROGRAM_SHIFT | file << CALLS_MODULE_SHIFT |
                         address << CALLS_ADDRESS_SHIFT;
    const uint32_t site = NUMBER_OF(shared->site_numbers, key);
    return site != 0 ? site : row;
}

unsigned find_site(enum CallRow row, Word caller) {
    uint64_t* slot = NULL;
    for (unsigned probe = 0; probe < CACHE_PROBES; ++probe) {
        slot = site_slot(row, caller, probe);
        const uint64_t entry = LOAD(*slot);
        if (cached_site(entry, caller) < CALLS_SITES) return cached_site(entry, caller);
        if (entry == 0) break;
    }
    const unsigned site = number_site(row, caller);
    STORE(*slot, caller << SITE_NUMBER_BITS | site);
    return site;
}

struct CallLaunch* find_launch(const char* path) {
    if (shared == NULL || path == NULL) return NULL;
    const char* name = path;
    for (const char* letter = path; *letter != 0; ++letter) {
        if (*letter == '/') name = letter + 1;
    }
    const uint32_t number = NUMBER_OF(shared->launch_numbers, hash_bytes(1, text_bytes(name)));
    return number != 0 ? &shared->launches[number] : NULL;
}

void name_launch(struct CallLaunch* launch, const char* path) {
    const struct Bytes text = text_bytes(path);
    append_path(launch->path, 0, (struct Bytes){path, text.size + 1});
}

void find_real_dlclose(void) {
    STORE(real_dlclose, (int (*)(void*))dlsym(RTLD_NEXT, "dlclose"));
}

/// The next library may be loaded at the same addresses.
EXPORTED int dlclose(void* handle) {
    initialise();
    const int status = real_dlclose(handle);
    for (size_t slot = 0; shared != NULL && slot < sizeof site_cache / sizeof site_cache[0]; ++slot) {
        if (LOAD(site_cache[slot]) != 0) STORE(site_cache[slot], 0);
    }
    return status;
}
