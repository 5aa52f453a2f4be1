// Events' callbacks. The layer makes them itself, as hosts differ in when and where they would.
//
// A callback shows the program that its command has ended. So that a quick host hides no race, it
// comes only once the program has waited, or has paused as if it waited for the callback.
#include "layer.h"

#include <signal.h>
#include <unistd.h>

enum { TICK_MICROSECONDS = 1000, TICKS_OF_A_PAUSE = 10, MAX_TICKS_HELD = 200 };

typedef struct callback {
  struct callback *next;
  cl_event event;
  cl_int progress;
  void (*notify)(cl_event, cl_int, void *);
  void *data;
  step *command;
  int64_t place;
} callback;

uint64_t calls_made;
static callback *first_callback, **end_of_callbacks = &first_callback;
static pid_t watching_process; // The one in which the thread that makes callbacks runs.
static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
static __thread const callback *under_way;

// Notes a call that waits for the queue, if it comes from a callback of one of the queue's
// commands. The lock must be held.
void check_callback(const timeline *queue, const char *kind, message *clashes) {
  if (under_way && queue && under_way->command->queue == queue)
    add_clash(clashes, (Conflict){.kind = kind,
                                  .earlier = under_way->place,
                                  .keeps_order = queue->manner.keeps_order,
                                  .has_unsubmitted = has_unsubmitted_command(queue)});
}

static cl_int backend_progress(cl_event event) {
  cl_int progress = CL_QUEUED;
  backend.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress,
                         NULL);
  return progress;
}

static bool was_seen_to_end(const callback *waiting) {
  LOCKED;
  return has_ended(waiting->command);
}

static callback *entry_at(callback **place) {
  LOCKED;
  return *place;
}

// Makes the callbacks that are due on the host, of all commands or of those seen to end.
static void run_callbacks(bool of_all, bool may_block) {
  // Only its holder takes entries out of the list.
  if (under_way || (may_block ? pthread_mutex_lock : pthread_mutex_trylock)(&one_at_a_time))
    return;
  callback **place = &first_callback;
  for (callback *each; (each = entry_at(place));) {
    cl_int progress = of_all || was_seen_to_end(each) ? backend_progress(each->event) : CL_QUEUED;
    if (progress > each->progress) {
      place = &each->next;
      continue;
    }
    if (each->progress == CL_COMPLETE)
      record_completed_events("clSetEventCallback", 1, &each->event);
    under_way = each;
    each->notify(each->event, progress < CL_COMPLETE ? progress : each->progress, each->data);
    under_way = NULL;
    backend.clReleaseEvent(each->event);
    LOCKED;
    if (!(*place = each->next))
      end_of_callbacks = place;
    drop_step(each->command);
    free(each);
  }
  pthread_mutex_unlock(&one_at_a_time);
}

// Of Beignet's calls only clFinish waits for a callback that is under way, so only it may block.
void run_callbacks_of_ended(bool may_block) {
  if (__atomic_load_n(&first_callback, __ATOMIC_RELAXED))
    run_callbacks(false, may_block);
}

static bool goes_on_watching(void) {
  LOCKED;
  watching_process = first_callback ? watching_process : 0;
  return first_callback != NULL;
}

static void *watch(void *unused) {
  uint64_t calls_before = 0;
  for (int quiet = 0, held = 0; goes_on_watching(); usleep(TICK_MICROSECONDS)) {
    uint64_t calls = __atomic_load_n(&calls_made, __ATOMIC_RELAXED);
    quiet = calls == calls_before ? quiet + 1 : 0;
    calls_before = calls;
    if (quiet >= TICKS_OF_A_PAUSE || ++held >= MAX_TICKS_HELD) {
      held = 0;
      run_callbacks(true, true);
    }
  }
  return unused;
}

// The lock must be held.
static void start_watching(void) {
  if (watching_process == getpid())
    return;
  watching_process = getpid();
  pthread_t thread;
  sigset_t all, before; // The program's signals are for its own threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&thread, NULL, watch, NULL))
    fatal_error("cannot start a thread");
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_detach(thread);
}

cl_int layer_clSetEventCallback(cl_event event, cl_int progress,
                                void (*notify)(cl_event, cl_int, void *), void *data) {
  const char *function = "clSetEventCallback";
  callback fresh = {NULL, event, progress, notify, data, object_of(event)->step, 0};
  if (!notify || progress < CL_COMPLETE || progress > CL_SUBMITTED)
    return report_backend_error(function, CL_INVALID_VALUE, 0);
  if (!fresh.command)
    return report_backend_error(function, CL_INVALID_EVENT, 0);
  // Beignet calls back at once for a command that is far enough.
  if (was_seen_to_end(&fresh) && backend_progress(event) <= progress) {
    notify(event, backend_progress(event), data);
    return CL_SUCCESS;
  }
  fresh.place = place_of_call(function, 0);
  backend.clRetainEvent(event);
  flush_backend_queue_of(event);
  LOCKED;
  kept_step(fresh.command);
  *end_of_callbacks = duplicate_bytes(&fresh, sizeof fresh);
  end_of_callbacks = &(*end_of_callbacks)->next;
  start_watching();
  return CL_SUCCESS;
}
