// A stand-in for libdrm that lets the real Beignet driver run without a GPU. Buffers are ordinary
// memory, and no kernel executes. These environment variables configure it:
//
// STAND_IN_PCI_ID        The GPU's PCI id.
// STAND_IN_EUS           The number of EUs that Linux reports. If unset, the query fails.
// STAND_IN_SUBSLICES     The number of subslices that Linux reports. If unset, the query fails.
// STAND_IN_APERTURE_GIB  The memory that the GPU can address, in GiB. The default is 2.
// STAND_IN_BATCHES       A file to which each submitted batch is appended, as a line of dwords.
// STAND_IN_SURFACES      A file to which each surface that a launch binds is appended, as JSON.
// STAND_IN_BUSY          If set, the GPU is as slow as possible: batches complete and queue threads
//                        advance only while the program's main thread waits. A wait that lasts two
//                        seconds counts as a hang, and raises SIGALRM.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <intel_bufmgr.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <xf86drm.h>

typedef struct {
  drm_intel_bo bo;
  int references, owns_memory, holds_constants, holds_state;
  uint32_t tiling;
} buffer;

static int is_device(const char *path) {
  return !strncmp(path, "/dev/dri/", 9);
}
static int is_fake_device(const char *path) {
  return !strcmp(path, "/dev/dri/renderD128");
}
static int absent(void) {
  return errno = ENOENT, -1;
}

// access() and open() hide every real GPU in /dev/dri, and offer one fake render node.
int access(const char *path, int mode) {
  if (is_device(path))
    return is_fake_device(path) ? 0 : absent();
  return ((int (*)(const char *, int))dlsym(RTLD_NEXT, "access"))(path, mode);
}

int open(const char *path, int flags, ...) {
  if (is_device(path))
    return is_fake_device(path) ? memfd_create("gpu", 0) : absent();
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  return ((int (*)(const char *, int, ...))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}

static int count_from(const char *variable, unsigned *count) {
  if (!getenv(variable))
    return -ENODEV;
  *count = strtol(getenv(variable), NULL, 0);
  return 0;
}

drmVersionPtr drmGetVersion(int fd) {
  static drmVersion version = {1, 6, 0, 4, "i915"};
  return &version;
}
void drmFreeVersion(drmVersionPtr version) {
}
drm_intel_bufmgr *drm_intel_bufmgr_gem_init(int fd, int size) {
  return malloc(1);
}
void drm_intel_bufmgr_destroy(drm_intel_bufmgr *manager) {
  free(manager);
}
void drm_intel_bufmgr_gem_enable_reuse(drm_intel_bufmgr *manager) {
}
int drm_intel_bufmgr_gem_get_devid(drm_intel_bufmgr *manager) {
  return strtol(getenv("STAND_IN_PCI_ID"), NULL, 0);
}
drm_intel_context *drm_intel_gem_context_create(drm_intel_bufmgr *manager) {
  return malloc(1);
}
void drm_intel_gem_context_destroy(drm_intel_context *context) {
  free(context);
}
int drm_intel_get_eu_total(int fd, unsigned *count) {
  return count_from("STAND_IN_EUS", count);
}
int drm_intel_get_subslice_total(int fd, unsigned *count) {
  return count_from("STAND_IN_SUBSLICES", count);
}
int drm_intel_get_pooled_eu(int fd) {
  return 0;
}
int drm_intel_get_min_eu_in_pool(int fd) {
  return 0;
}
int drm_intel_get_aperture_sizes(int fd, size_t *mappable, size_t *total) {
  *mappable = *total =
      (getenv("STAND_IN_APERTURE_GIB") ? atol(getenv("STAND_IN_APERTURE_GIB")) : 2ul) << 30;
  return 0;
}
int drm_intel_reg_read(drm_intel_bufmgr *manager, uint32_t offset, uint64_t *value) {
  return *value = 0;
}

static drm_intel_bo *wrap_memory(void *memory, unsigned long size, int owns_memory) {
  buffer *wrapper = malloc(sizeof *wrapper);
  *wrapper = (buffer){{.size = size, .virtual = memory}, 1, owns_memory};
  return &wrapper->bo;
}

drm_intel_bo *drm_intel_bo_alloc(drm_intel_bufmgr *manager, const char *name, unsigned long size,
                                 unsigned alignment) {
  drm_intel_bo *bo = wrap_memory(mmap(NULL, size + 4096, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                                 size, 1);
  ((buffer *)bo)->holds_constants = !strcmp(name, "CONSTANT_BUFFER");
  ((buffer *)bo)->holds_state = !strcmp(name, "AUX_BUFFER");
  return bo;
}

drm_intel_bo *drm_intel_bo_alloc_userptr(drm_intel_bufmgr *manager, const char *name, void *memory,
                                         uint32_t tiling, uint32_t stride, unsigned long size,
                                         unsigned long flags) {
  return wrap_memory(memory, size, 0);
}

void drm_intel_bo_reference(drm_intel_bo *bo) {
  __atomic_add_fetch(&((buffer *)bo)->references, 1, __ATOMIC_SEQ_CST);
}

void drm_intel_bo_unreference(drm_intel_bo *bo) {
  if (!bo || __atomic_sub_fetch(&((buffer *)bo)->references, 1, __ATOMIC_SEQ_CST))
    return;
  if (((buffer *)bo)->owns_memory)
    munmap(bo->virtual, bo->size + 4096);
  free(bo);
}

int drm_intel_bo_subdata(drm_intel_bo *bo, unsigned long at, unsigned long size, const void *data) {
  return !memcpy(bo->virtual + at, data, size);
}
int drm_intel_bo_get_subdata(drm_intel_bo *bo, unsigned long at, unsigned long size, void *data) {
  return !memcpy(data, bo->virtual + at, size);
}
int drm_intel_bo_set_tiling(drm_intel_bo *bo, uint32_t *tiling, uint32_t stride) {
  return ((buffer *)bo)->tiling = *tiling, 0;
}
int drm_intel_bo_get_tiling(drm_intel_bo *bo, uint32_t *tiling, uint32_t *swizzle) {
  return *tiling = ((buffer *)bo)->tiling, *swizzle = 0;
}
int drm_intel_bo_emit_reloc(drm_intel_bo *bo, uint32_t at, drm_intel_bo *target, uint32_t offset,
                            uint32_t read, uint32_t write) {
  return 0;
}
int drm_intel_bo_map(drm_intel_bo *bo, int writable) {
  return 0;
}

// The latest buffer of __constant arguments that the driver filled, copied so that it ends at the
// end of this array. caller.py reads the array.
char last_constants[1 << 16];

static uint32_t bits(uint32_t word, int lowest, int count) {
  return word >> lowest & ((1u << count) - 1);
}

// A launch's state starts with its binding table, which has the offset of each surface's state.
// These fields are in the same place from Gen7 to Gen9.
static void log_surfaces(const uint32_t *state) {
  FILE *file = fopen(getenv("STAND_IN_SURFACES"), "a");
  for (int n = 0; n < 256; n++) {
    const uint32_t *surface = state + state[n] / 4;
    if (state[n])
      fprintf(file, "[%u, %u, %u, %u, %u, %u]\n", bits(surface[0], 29, 3), bits(surface[0], 18, 9),
              bits(surface[2], 0, 14), bits(surface[2], 16, 14), bits(surface[3], 21, 11),
              bits(surface[3], 0, 18));
  }
  fclose(file);
}

int drm_intel_bo_unmap(drm_intel_bo *bo) {
  if (((buffer *)bo)->holds_state && getenv("STAND_IN_SURFACES"))
    log_surfaces(bo->virtual);
  if (((buffer *)bo)->holds_constants && bo->size <= sizeof last_constants)
    memcpy(last_constants + sizeof last_constants - bo->size, bo->virtual, bo->size);
  return 0;
}
int drm_intel_gem_bo_map_gtt(drm_intel_bo *bo) {
  return 0;
}
int drm_intel_gem_bo_map_unsynchronized(drm_intel_bo *bo) {
  return 0;
}
int drm_intel_gem_bo_unmap_gtt(drm_intel_bo *bo) {
  return 0;
}
int drm_intel_bo_busy(drm_intel_bo *bo) {
  return 0;
}
int drm_intel_bo_disable_reuse(drm_intel_bo *bo) {
  return 0;
}
int drm_intel_bo_set_softpin_offset(drm_intel_bo *bo, uint64_t offset) {
  return 0;
}
int drm_intel_bo_use_48b_address_range(drm_intel_bo *bo, uint32_t enable) {
  return 0;
}

// While caller.py sets this, freed memory is cleared, as if the program had reused it at once.
int clears_freed_memory;
void __libc_free(void *memory);

void free(void *memory) {
  if (clears_freed_memory && memory)
    explicit_bzero(memory, malloc_usable_size(memory));
  __libc_free(memory);
}

static volatile int program_waits;

static int is_busy(void) {
  return getenv("STAND_IN_BUSY") != NULL;
}

static void hold_until_program_waits(void) {
  while (is_busy() && gettid() != getpid() && !program_waits)
    usleep(200);
}

static int is_in_busy_driver(void *code) {
  Dl_info info;
  return is_busy() && dladdr(code, &info) && strstr(info.dli_fname, "/libcl.so");
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  __typeof__(pthread_cond_wait) *real = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
  if (!is_in_busy_driver(__builtin_return_address(0)))
    return real(condition, mutex);
  if (gettid() != getpid()) {
    real(condition, mutex);
    pthread_mutex_unlock(mutex);
    hold_until_program_waits();
    return pthread_mutex_lock(mutex);
  }
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 2;
  program_waits = 1;
  if (pthread_cond_timedwait(condition, mutex, &deadline))
    raise(SIGALRM);
  return program_waits = 0;
}

int pthread_join(pthread_t thread, void **result) {
  program_waits = 1;
  int error = ((__typeof__(pthread_join) *)dlsym(RTLD_NEXT, "pthread_join"))(thread, result);
  program_waits = 0;
  return error;
}

void drm_intel_bo_wait_rendering(drm_intel_bo *bo) {
  if (is_busy()) // If the main thread has just been woken, let it run first.
    usleep(2000);
  hold_until_program_waits();
}

int drm_intel_gem_bo_context_exec(drm_intel_bo *bo, drm_intel_context *context, int used,
                                  unsigned flags) {
  FILE *file = used && getenv("STAND_IN_BATCHES") ? fopen(getenv("STAND_IN_BATCHES"), "a") : NULL;
  if (!file)
    return 0;
  for (int n = 0; n < used / 4; n++)
    fprintf(file, "%08x ", ((uint32_t *)bo->virtual)[n]);
  fputc('\n', file);
  return fclose(file);
}
