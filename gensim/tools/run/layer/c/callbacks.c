// Event callbacks. Each queue has a thread that polls its events and runs their callbacks one at a
// time. The backend's own callbacks are not used, because a backend may call back from inside
// another call, on a thread that must not block, or never for a cancelled command.
#include "layer.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

struct callback {
  callback *next;
  cl_event event;
  cl_int trigger;
  event_notify notify;
  void *data;
  uint64_t position; // The trace's position when the callback was set.
  bool is_due;       // Whether to run it whatever the event's status is.
};

enum { SHORTEST_PAUSE_MICROSECONDS = 10, LONGEST_PAUSE_MICROSECONDS = 1000 };

// A callback may be blocked by a lock that the waiting thread holds, so such a wait must end.
enum { TIMEOUT_SECONDS = 10 };

__thread callback_context calling_back;
static bool is_exiting;
static int busy_watchers; // The queues' threads, except those that were idle during the exit.

static void call_back(cl_event event, cl_int trigger, cl_int status, event_notify notify,
                      void *data) {
  callback_context outer = calling_back;
  if (!outer.event)
    calling_back = (callback_context){event, trigger != CL_COMPLETE};
  notify(event, status, data);
  calling_back = outer;
}

static bool has_timed_out(time_t began) {
  return time(NULL) - began > TIMEOUT_SECONDS;
}

// Waits for other threads to bring a count down to 0, unless this thread is in a callback. Returns
// false if it gave up.
static bool await_zero(const int *count) {
  time_t began = time(NULL);
  while (__atomic_load_n(count, __ATOMIC_ACQUIRE) && !calling_back.event) {
    if (has_timed_out(began))
      return false;
    usleep(SHORTEST_PAUSE_MICROSECONDS);
  }
  return true;
}

// Beignet wakes the threads that wait for an event only after the event's callbacks have returned.
void await_callbacks_of(object *event) {
  if (!await_zero(&event->unfinished_callbacks))
    create_problem_marker("stuck-callback");
}

// Lets the callbacks of completed commands finish, so that their calls are checked. Beignet does
// not wait here, so a callback that never returns is not a problem.
static void await_callbacks_at_exit(void) {
  __atomic_store_n(&is_exiting, true, __ATOMIC_RELAXED);
  await_zero(&busy_watchers);
}

static void forget_parents_watchers(void) {
  busy_watchers = 0;
}

static void install_handlers(void) {
  atexit(await_callbacks_at_exit);
  pthread_atfork(NULL, NULL, forget_parents_watchers);
}

static callback *entry_at(callback **link) {
  LOCKED;
  return *link;
}

static callback **first_due(object *owner) {
  callback **link = &owner->callbacks;
  for (callback *entry; (entry = entry_at(link)); link = &entry->next)
    if (__atomic_load_n(&entry->is_due, __ATOMIC_RELAXED) ||
        execution_status_of(entry->event) <= CL_COMPLETE)
      return link;
  return NULL;
}

// Runs the first callback that is due, and returns whether there was one. Only one thread calls
// this for each owner, so no other thread removes entries.
static bool run_next_callback(object *owner) {
  if (!first_due(owner))
    return false;
  // An earlier command may have completed during the first search.
  callback **link = first_due(owner), *entry = entry_at(link);
  cl_int status = execution_status_of(entry->event);
  object *record = object_of(entry->event);
  record->has_called_back |= entry->trigger == CL_COMPLETE;
  call_back(entry->event, entry->trigger, status < CL_COMPLETE ? status : entry->trigger,
            entry->notify, entry->data);
  __atomic_sub_fetch(&record->unfinished_callbacks, 1, __ATOMIC_RELEASE);
  backend.clReleaseEvent(entry->event);
  LOCKED;
  if (!(*link = entry->next))
    owner->end_of_callbacks = link;
  free(entry);
  return true;
}

static bool keeps_watching(object *queue) {
  LOCKED;
  if (!queue->callbacks)
    queue->calling_back_pid = 0;
  return queue->callbacks;
}

static void *watch_queue(void *queue) {
  bool is_busy = true;
  for (int pause = SHORTEST_PAUSE_MICROSECONDS; keeps_watching(queue);) {
    bool is_last_search = is_busy && __atomic_load_n(&is_exiting, __ATOMIC_RELAXED);
    if (run_next_callback(queue)) {
      pause = SHORTEST_PAUSE_MICROSECONDS;
    } else if (is_last_search) {
      is_busy = false;
      __atomic_sub_fetch(&busy_watchers, 1, __ATOMIC_RELEASE);
    } else {
      usleep(pause);
      pause = pause < LONGEST_PAUSE_MICROSECONDS ? 2 * pause : pause;
    }
  }
  __atomic_sub_fetch(&busy_watchers, is_busy, __ATOMIC_RELEASE);
  return NULL;
}

// The lock must be held.
static void start_watching(object *queue) {
  if (queue->calling_back_pid == getpid())
    return;
  queue->calling_back_pid = getpid();
  __atomic_add_fetch(&busy_watchers, 1, __ATOMIC_RELAXED);
  pthread_t thread;
  sigset_t all, before; // The program's signals are for its own threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&thread, NULL, watch_queue, queue))
    fatal_error("cannot start a thread");
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_detach(thread);
}

// Marks the callbacks that were set up to a position as due. Returns whether any has yet to finish.
static bool make_callbacks_due(object *queue, uint64_t position) {
  LOCKED;
  for (callback *entry = queue->callbacks; entry && entry->position <= position;
       entry = entry->next) {
    __atomic_store_n(&entry->is_due, true, __ATOMIC_RELAXED);
    start_watching(queue); // A forked child does not inherit the thread.
  }
  return queue->callbacks && queue->callbacks->position <= position;
}

// Waits for the callbacks that were set before a clFinish began.
void finish_callbacks(object *queue, uint64_t position) {
  if (calling_back.event && object_of(calling_back.event)->queue == queue)
    return;
  if (!__atomic_load_n(&queue->callbacks, __ATOMIC_RELAXED))
    return;
  time_t began = time(NULL);
  for (callback *running = NULL, *first; (first = entry_at(&queue->callbacks)); running = first) {
    if (!make_callbacks_due(queue, position))
      return;
    began = first == running ? began : time(NULL); // Each callback has its own timeout.
    if (has_timed_out(began)) {
      create_problem_marker("stuck-callback");
      return;
    }
    usleep(50);
  }
}

// Runs a user event's callbacks in the call that sets the event, as Beignet does.
void run_user_event_callbacks(object *event) {
  while (run_next_callback(event))
    continue;
}

cl_int layer_clSetEventCallback(cl_event event, cl_int trigger, event_notify notify, void *data) {
  const char *function = "clSetEventCallback";
  object *record = object_of(event), *owner = record->queue ? record->queue : record;
  if (!notify || trigger < CL_COMPLETE || trigger > CL_SUBMITTED)
    return report_backend_error(function, CL_INVALID_VALUE, 0);
  if (!record->queue && !record->is_user_event)
    return report_backend_error(function, CL_INVALID_EVENT, 0);
  cl_int status = execution_status_of(event);
  if (status <= trigger && (record->is_user_event || has_waited_for(event))) {
    call_back(event, trigger, status, notify, data); // Beignet calls back at once too.
    return CL_SUCCESS;
  }
  RECORD(CallbackSet, .site = call_site(function, 0), .event = (uintptr_t)event,
         .is_for_completion = trigger == CL_COMPLETE);
  record->has_callback |= trigger == CL_COMPLETE;
  callback *entry = duplicate_bytes(
      &(callback){.event = event, .trigger = trigger, .notify = notify, .data = data},
      sizeof *entry);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handlers);
  __atomic_add_fetch(&record->unfinished_callbacks, 1, __ATOMIC_RELAXED);
  backend.clRetainEvent(event);
  flush_backend_queue_of(event);
  LOCKED;
  entry->position = trace_position();
  *(owner->callbacks ? owner->end_of_callbacks : &owner->callbacks) = entry;
  owner->end_of_callbacks = &entry->next;
  if (record->queue)
    start_watching(record->queue);
  return CL_SUCCESS;
}
