/* A stand-in for libhsa-runtime64.so.1, so that the real HIP runtime chooses code without a GPU.
 *
 * STAND_IN_GPUS=gfx1100,gfx90a:sramecc+:xnack- names the GPUs. No device node is opened. It accepts
 * every code object that HIP hands it, runs nothing, and prints "given TARGET" for each one with
 * kernel.hip's marker. measure.py generates the functions that are not here, and those abort. */
#define _GNU_SOURCE
#include <elf.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARKER "BUILT_FOR="
#define OK HSA_STATUS_SUCCESS
/* Each of these two answers a question about an attribute, and returns. */
#define PUT(type, v) return *(type *)out = (v), OK
#define ZERO(n) return memset(out, 0, n), OK
/* Defines a function that only succeeds, whatever its parameters. */
#define NOTHING(name)                                                                              \
    __asm__(".globl " #name "\n.type " #name ",@function\n.set " #name ", succeed")
__attribute__((used)) static int succeed(void) { return OK; }

/* Agent 1 is the CPU, and 2... are the GPUs. A pool is 16 * agent + its kind. */
enum { CPU = 1, GPU0 = 2 };
enum { FINE, KERNARG, COARSE, GROUP };
static char isas[16][96];
static unsigned gpus;

hsa_status_t hsa_init(void) {
    char *list = strdup(getenv("STAND_IN_GPUS") ?: "");
    gpus = 0;
    for (char *name; gpus < 16 && (name = strsep(&list, ",")) && *name;)
        snprintf(isas[gpus++], sizeof *isas, "amdgcn-amd-amdhsa--%s", name);
    return OK;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*each)(hsa_agent_t, void *), void *data) {
    hsa_status_t status = OK;
    for (unsigned n = CPU; n < GPU0 + gpus && !status; n++)
        status = each((hsa_agent_t){n}, data);
    return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t what, void *out) {
    const char *name = agent.handle == CPU ? "cpu" : strstr(isas[agent.handle - GPU0], "gfx");
    switch ((int)what) {
    case HSA_AGENT_INFO_NAME:
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
        return sprintf(out, "%.*s", (int)strcspn(name, ":"), name), OK;
    case HSA_AMD_AGENT_INFO_UUID:
        return sprintf(out, "GPU-%016lx", agent.handle), OK;
    case HSA_AGENT_INFO_DEVICE:
        PUT(int, agent.handle == CPU ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_PROFILE:
        PUT(int, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE:
        PUT(uint32_t, name[3] == '1' ? 32 : 64);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE:
        PUT(uint32_t, 1024);
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
        return memcpy(out, (uint16_t[]){1024, 1024, 1024}, 6), OK;
    case HSA_AGENT_INFO_GRID_MAX_DIM:
        return memset(out, 0x7f, 12), OK;
    case HSA_AGENT_INFO_CACHE_SIZE:
        return memcpy(out, (uint32_t[]){1 << 14, 1 << 20, 0, 0}, 16), OK;
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE:
        PUT(uint32_t, 1 << 14);
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR:
        PUT(uint16_t, 1);
    case HSA_AGENT_INFO_EXTENSIONS:
        ZERO(128);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH:
        ZERO(sizeof(hsa_amd_hdp_flush_t));
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS:
        PUT(bool, false);
    case HSA_AGENT_INFO_NODE:
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID:
        PUT(uint32_t, agent.handle - CPU);
    case HSA_AMD_AGENT_INFO_BDFID:
        PUT(uint32_t, agent.handle << 8);
    case HSA_AMD_AGENT_INFO_DOMAIN:
    case HSA_AMD_AGENT_INFO_ASIC_REVISION:
        PUT(uint32_t, 0);
    case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG:
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU:
        PUT(uint32_t, 2);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU:
        PUT(uint32_t, 32);
    case HSA_AMD_AGENT_INFO_CHIP_ID:
    case HSA_AMD_AGENT_INFO_CACHELINE_SIZE:
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT:
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:
    case HSA_AMD_AGENT_INFO_MEMORY_WIDTH:
        PUT(uint32_t, 64);
    case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:
        PUT(uint64_t, 100000000);
    case HSA_AMD_AGENT_INFO_MEMORY_AVAIL:
        PUT(uint64_t, 8ull << 30);
    /* By number, since older headers lack them. */
    case 0xA111: /* NUM_XCC */
        PUT(uint32_t, 1);
    case 0xA113: /* NEAREST_CPU */
        PUT(uint64_t, CPU);
    case 0xA114: /* MEMORY_PROPERTIES */
    case 0xA115: /* AQL_EXTENSIONS */
    case 0xA116: /* SCRATCH_LIMIT_MAX */
    case 0xA117: /* SCRATCH_LIMIT_CURRENT */
        ZERO(8);
    }
    fprintf(stderr, "stand-in: unknown agent attribute %#x\n", what);
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

/* One ISA for each agent. Listing the generic one second changes none of the refusals. */
hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*each)(hsa_isa_t, void *),
                                    void *data) {
    return each((hsa_isa_t){agent.handle}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t what, void *out) {
    const char *name = isas[isa.handle - GPU0];
    if (what == HSA_ISA_INFO_NAME_LENGTH)
        PUT(uint32_t, strlen(name) + 1);
    if (what == HSA_ISA_INFO_NAME)
        return strcpy(out, name), OK;
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t what, void *out) {
    if (what == HSA_SYSTEM_INFO_TIMESTAMP || what == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY)
        PUT(uint64_t, 100000000);
    PUT(bool, false); /* No SVM, no virtual memory API. */
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **out) {
    PUT(const char *, "error in the stand-in");
}
hsa_status_t hsa_system_extension_supported(uint16_t e, uint16_t major, uint16_t minor, bool *out) {
    PUT(bool, false);
}
hsa_status_t hsa_agent_extension_supported(uint16_t e, hsa_agent_t a, uint16_t major,
                                           uint16_t minor, bool *out) {
    PUT(bool, false);
}
NOTHING(hsa_shut_down);
NOTHING(hsa_system_get_major_extension_table);
NOTHING(hsa_amd_coherency_set_type);
NOTHING(hsa_amd_enable_logging);
NOTHING(hsa_amd_register_system_event_handler);

/* Memory */

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*each)(hsa_amd_memory_pool_t, void *),
                                                void *data) {
    for (int kind = agent.handle == CPU ? FINE : COARSE;
         kind <= (agent.handle == CPU ? COARSE : GROUP); kind++)
        each((hsa_amd_memory_pool_t){16 * agent.handle + kind}, data);
    return OK;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t what, void *out) {
    int kind = pool.handle % 16;
    switch (what) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        PUT(int, kind == GROUP ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
        PUT(uint32_t, kind == COARSE
                          ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
                          : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED | (kind == KERNARG));
    case HSA_AMD_MEMORY_POOL_INFO_SIZE:
        PUT(size_t, kind == GROUP ? 1 << 16 : 8ull << 30);
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED:
        PUT(bool, kind != GROUP);
    default:
        PUT(size_t, 4096); /* granules and alignment */
    }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent, hsa_amd_memory_pool_t pool,
                                                hsa_amd_agent_memory_pool_info_t what, void *out) {
    if (what == HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS)
        PUT(uint32_t, 1);
    if (what == HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
        PUT(int, pool.handle / 16 == CPU || pool.handle / 16 == agent.handle
                     ? HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT
                     : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
    PUT(hsa_amd_memory_pool_link_info_t,
        ((hsa_amd_memory_pool_link_info_t){.atomic_support_32bit = 1,
                                           .atomic_support_64bit = 1,
                                           .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
                                           .numa_distance = 20}));
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags,
                                          void **out) {
    return posix_memalign(out, 4096, size) ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : OK;
}
hsa_status_t hsa_amd_memory_pool_free(void *p) { return free(p), OK; }
hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size) {
    return memcpy(to, from, size), OK;
}
hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to, hsa_agent_t from, uint32_t *out) {
    PUT(uint32_t, 1);
}
NOTHING(hsa_amd_agents_allow_access);
NOTHING(hsa_amd_memory_get_preferred_copy_engine);

/* Signals and queues. A queue completes its packets at once. */

struct queue {
    hsa_queue_t hsa;
    char rest[512];
    uint64_t read, write;
};
struct signal {
    amd_signal_t amd;
    struct queue *rings;
};
#define VALUE(s) (((struct signal *)(s).handle)->amd.value)
static void *zeroed(size_t size) { return memset(aligned_alloc(64, (size + 63) & ~63), 0, size); }

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t n, const hsa_agent_t *users,
                               hsa_signal_t *out) {
    out->handle = (uint64_t)zeroed(sizeof(struct signal));
    return VALUE(*out) = value, OK;
}
hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t n, const hsa_agent_t *users,
                                   uint64_t how, hsa_signal_t *out) {
    return hsa_signal_create(value, n, users, out);
}
hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t s) { return VALUE(s); }
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t s, hsa_signal_condition_t c,
                                             hsa_signal_value_t v, uint64_t t, hsa_wait_state_t w) {
    return VALUE(s);
}
void hsa_signal_add_relaxed(hsa_signal_t s, hsa_signal_value_t v) { VALUE(s) += v; }
void hsa_signal_subtract_relaxed(hsa_signal_t s, hsa_signal_value_t v) { VALUE(s) -= v; }
void hsa_signal_silent_store_relaxed(hsa_signal_t s, hsa_signal_value_t v) { VALUE(s) = v; }
void hsa_signal_store_relaxed(hsa_signal_t s, hsa_signal_value_t v) {
    hsa_signal_store_screlease(s, v);
}

void hsa_signal_store_screlease(hsa_signal_t s, hsa_signal_value_t v) {
    VALUE(s) = v;
    for (struct queue *q = ((struct signal *)s.handle)->rings; q && q->read <= (uint64_t)v;
         q->read++) {
        hsa_kernel_dispatch_packet_t *p =
            (hsa_kernel_dispatch_packet_t *)q->hsa.base_address + q->read % q->hsa.size;
        if (p->completion_signal.handle)
            VALUE(p->completion_signal)--;
    }
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*failed)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private, uint32_t group, hsa_queue_t **out) {
    struct queue *q = zeroed(sizeof *q);
    *q = (struct queue){.hsa = {.type = type, .base_address = zeroed(64 * size), .size = size}};
    hsa_signal_create(0, 0, NULL, &q->hsa.doorbell_signal);
    ((struct signal *)q->hsa.doorbell_signal.handle)->rings = q;
    PUT(hsa_queue_t *, &q->hsa);
}
uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *q, uint64_t n) {
    return (((struct queue *)q)->write += n) - n;
}
uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *q) {
    return ((struct queue *)q)->write;
}
uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *q) {
    return ((struct queue *)q)->read;
}
uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *q) {
    return ((struct queue *)q)->read;
}
NOTHING(hsa_signal_destroy);
NOTHING(hsa_queue_destroy);
NOTHING(hsa_amd_queue_set_priority);
NOTHING(hsa_amd_profiling_set_profiler_enabled);
NOTHING(hsa_amd_signal_async_handler);

/* Code objects. A reader and an executable are both a struct code. */

struct code {
    const char *bytes;
    size_t size;
};

struct symbol {
    const Elf64_Sym *elf;
    const char *name;
};

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                       hsa_code_object_reader_t *out) {
    struct code *code = malloc(sizeof *code);
    *code = (struct code){memcpy(malloc(size), bytes, size), size};
    PUT(struct code *, code);
}
hsa_status_t hsa_executable_create_alt(hsa_profile_t p, hsa_default_float_rounding_mode_t m,
                                       const char *options, hsa_executable_t *out) {
    PUT(struct code *, calloc(1, sizeof(struct code)));
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t exe, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded) {
    struct code code = *(struct code *)exe.handle = *(struct code *)reader.handle;
    const char *marker = memmem(code.bytes, code.size, MARKER, strlen(MARKER));
    if (marker)
        dprintf(1, "given %s\n", marker + strlen(MARKER));
    return OK;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t exe, const char *name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *out) {
    const char *bytes = ((struct code *)exe.handle)->bytes;
    const Elf64_Ehdr *header = (void *)bytes;
    const Elf64_Shdr *sections = (void *)(bytes + header->e_shoff);
    for (const Elf64_Shdr *s = sections; s < sections + header->e_shnum; s++)
        for (size_t at = 0; s->sh_type == SHT_DYNSYM && at < s->sh_size; at += sizeof(Elf64_Sym)) {
            const Elf64_Sym *elf = (void *)(bytes + s->sh_offset + at);
            const char *its = bytes + sections[s->sh_link].sh_offset + elf->st_name;
            if (strcmp(its, name))
                continue;
            struct symbol *symbol = calloc(1, sizeof *symbol);
            *symbol = (struct symbol){elf, its};
            PUT(struct symbol *, symbol);
        }
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t handle,
                                            hsa_executable_symbol_info_t what, void *out) {
    struct symbol *symbol = (struct symbol *)handle.handle;
    switch (what) {
    case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
        PUT(int, strstr(symbol->name, ".kd") ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        PUT(struct symbol *, symbol);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
        PUT(bool, false);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
        PUT(uint32_t, symbol->elf->st_size);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
        PUT(void *, calloc(1, symbol->elf->st_size));
    default:
        return fprintf(stderr, "stand-in: unknown symbol attribute %d\n", what),
               HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
NOTHING(hsa_executable_freeze);
NOTHING(hsa_executable_destroy);
NOTHING(hsa_code_object_reader_destroy);
NOTHING(hsa_executable_iterate_symbols);
NOTHING(hsa_executable_agent_global_variable_define);
