// Appends the program's calls to a trace, in which gensim looks for races. The trace is a mapped
// file, so it survives a crash. trace_file.py describes the file.
#include "layer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  uint64_t start; // The position in the whole trace of the first byte of `records`.
  uint64_t size;
  char records[1 << 18];
} trace_file;

static trace_file *trace; // NULL in a forked child until its first record.
static char trace_path[PATH_CAPACITY];
static uint64_t position;
static uint64_t copies; // How often the last record has been appended in a row.
// This lock is taken before the layer's main lock, and never after it.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_trace(void) {
  pthread_mutex_lock(&mutex);
}

static void unlock_trace(void) {
  pthread_mutex_unlock(&mutex);
}

static void forget_parents_trace(void) {
  trace = NULL;
  position = 0;
  unlock_trace();
}

void start_tracing(void) {
  pthread_atfork(lock_trace, unlock_trace, forget_parents_trace);
}

static void create_trace_file(void) {
  register_process();
  snprintf(trace_path, sizeof trace_path, "%s/trace-XXXXXX.%d", session_folder, getpid());
  int file = mkostemps(trace_path, strlen(strrchr(trace_path, '.')), O_CLOEXEC);
  if (file < 0 || posix_fallocate(file, 0, sizeof *trace))
    fatal_error("cannot create its trace file");
  trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (trace == MAP_FAILED)
    fatal_error("ran out of memory");
  close(file);
}

// Sends records to gensim, and empties the file. The trace's lock must be held.
static bool send_records(span records, cl_event event) {
  ANSWER answer = ASK(ReadTrace, .path = trace_path, .start = trace->start, .records = records,
                      .event = (uintptr_t)event);
  trace->size = 0;
  __atomic_store_n(&trace->start, trace->start + records.size, __ATOMIC_RELEASE);
  return answer->trace_state.has_waited;
}

// Returns whether the trace already ends with as many copies of a record as gensim would read.
static bool is_surplus(const message *record) {
  bool is_repeat = trace->size >= record->size &&
                   !memcmp(trace->records + trace->size - record->size, record->data, record->size);
  copies = is_repeat ? copies + 1 : 1;
  return copies > ITERATIONS_READ;
}

static void store(const message *record) {
  if (trace->size + record->size > sizeof trace->records)
    send_records((span){trace->records, trace->size}, NULL);
  if (record->size > sizeof trace->records) {
    send_records(span_of(record), NULL);
  } else {
    memcpy(trace->records + trace->size, record->data, record->size);
    __atomic_store_n(&trace->size, trace->size + record->size, __ATOMIC_RELEASE);
  }
  __atomic_store_n(&position, position + record->size, __ATOMIC_RELAXED);
}

void append_record(message *record) {
  *(uint64_t *)record->data = record->size;
  lock_trace();
  if (!trace)
    create_trace_file();
  if (!is_surplus(record))
    store(record);
  unlock_trace();
}

uint64_t trace_position(void) {
  return __atomic_load_n(&position, __ATOMIC_RELAXED);
}

// Returns the position, and makes sure that the next record is stored after it.
uint64_t mark_trace_position(void) {
  lock_trace();
  copies = 0;
  uint64_t marked = position;
  unlock_trace();
  return marked;
}

// Asks gensim whether the program has waited for an event, if only by waiting for a later one.
bool has_waited_for(cl_event event) {
  if (object_of(event)->was_awaited)
    return true;
  lock_trace();
  bool has_waited = !trace || send_records((span){trace->records, trace->size}, event);
  unlock_trace();
  return has_waited;
}

// Returns gensim's number for the current call's function, kernel and location.
int64_t call_site(const char *function, int64_t kernel) {
  int64_t location = current_location();
  ANSWER answer =
      ASK(RegisterCallSite, .function = function, .kernel = kernel, .location = location);
  return answer->assigned_number.number;
}
