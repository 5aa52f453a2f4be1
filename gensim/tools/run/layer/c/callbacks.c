// Event callbacks. Each queue has a thread that polls its events and runs their callbacks one at a
// time. The backend's own callbacks are not used, because a backend may call back from inside
// another call, on a thread that must not block, or never for a cancelled command.
#include "layer.h"

#include <signal.h>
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

__thread cl_event calling_back;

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
  cl_event outer = calling_back;
  object_of(entry->event)->has_called_back |= entry->trigger == CL_COMPLETE;
  calling_back = entry->event;
  entry->notify(entry->event, status < CL_COMPLETE ? status : entry->trigger, entry->data);
  calling_back = outer;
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
  for (int pause = SHORTEST_PAUSE_MICROSECONDS; keeps_watching(queue);) {
    if (run_next_callback(queue)) {
      pause = SHORTEST_PAUSE_MICROSECONDS;
    } else {
      usleep(pause);
      pause = pause < LONGEST_PAUSE_MICROSECONDS ? 2 * pause : pause;
    }
  }
  return NULL;
}

// The lock must be held.
static void start_watching(object *queue) {
  if (queue->calling_back_pid == getpid())
    return;
  queue->calling_back_pid = getpid();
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
  if (!calling_back || object_of(calling_back)->queue != queue)
    while (__atomic_load_n(&queue->callbacks, __ATOMIC_RELAXED) &&
           make_callbacks_due(queue, position))
      usleep(50);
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
    cl_event outer = calling_back;
    calling_back = outer ? outer : event;
    notify(event, status, data); // Beignet calls back at once too.
    calling_back = outer;
    return CL_SUCCESS;
  }
  RECORD(CallbackSet, .site = call_site(function, 0), .event = (uintptr_t)event,
         .is_for_completion = trigger == CL_COMPLETE);
  record->has_callback |= trigger == CL_COMPLETE;
  callback *entry = duplicate_bytes(
      &(callback){.event = event, .trigger = trigger, .notify = notify, .data = data},
      sizeof *entry);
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
