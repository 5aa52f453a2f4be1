// Event callbacks. Each queue's callbacks run one at a time on a thread of their own, because a
// backend may call back from inside another call, or on a thread that must not block.
#include "layer.h"

#include <signal.h>
#include <unistd.h>

struct callback {
  callback *next;
  object *owner; // The event's queue, or the event itself if it is a user event.
  cl_event event;
  cl_int trigger;
  event_notify notify;
  void *data;
  uint64_t position; // The trace's position when the callback was set.
  bool is_due;
  int references; // The owner's list has one, and the backend has the other.
};

__thread cl_event calling_back;

static void release_callback(callback *entry) {
  if (!__atomic_sub_fetch(&entry->references, 1, __ATOMIC_ACQ_REL))
    free(entry);
}

// Removes the callback that has just run, if any, and returns the next one that is due.
static callback *next_due(object *owner, callback *finished) {
  LOCKED;
  callback **link = &owner->callbacks;
  while (finished && *link != finished)
    link = &(*link)->next;
  if (finished && !(*link = finished->next))
    owner->end_of_callbacks = link;
  callback *next = owner->callbacks;
  while (next && !next->is_due)
    next = next->next;
  if (!next)
    owner->calling_back_pid = 0;
  return next;
}

static void *run_due_callbacks(void *owner) {
  cl_event outer = calling_back;
  for (callback *entry = next_due(owner, NULL), *next; entry; entry = next) {
    cl_int status = execution_status_of(entry->event);
    object_of(entry->event)->has_called_back = true;
    calling_back = entry->event;
    entry->notify(entry->event, status < CL_COMPLETE ? status : entry->trigger, entry->data);
    calling_back = outer;
    backend.clReleaseEvent(entry->event);
    next = next_due(owner, entry);
    release_callback(entry);
  }
  return NULL;
}

// The lock must be held.
static void make_due(callback *entry) {
  entry->is_due = true;
  if (entry->owner->calling_back_pid == getpid())
    return;
  entry->owner->calling_back_pid = getpid();
  pthread_t thread;
  sigset_t all, before; // The program's signals are for its own threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&thread, NULL, run_due_callbacks, entry->owner))
    fatal_error("cannot start a thread");
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_detach(thread);
}

static void on_backend_callback(cl_event event, cl_int status, void *entry) {
  (void)event, (void)status;
  LOCKED;
  if (!((callback *)entry)->is_due)
    make_due(entry);
  release_callback(entry);
}

static bool has_callback_before(object *queue, uint64_t position) {
  LOCKED;
  for (callback *entry = queue->callbacks; entry && entry->position <= position;
       entry = entry->next)
    if (!entry->is_due) // A backend may call back late, or never for a command that failed.
      make_due(entry);
  return queue->callbacks && queue->callbacks->position <= position;
}

// Waits for the callbacks that were set before a clFinish began.
void finish_callbacks(object *queue, uint64_t position) {
  if (!calling_back || object_of(calling_back)->queue != queue)
    while (__atomic_load_n(&queue->callbacks, __ATOMIC_RELAXED) &&
           has_callback_before(queue, position))
      usleep(50);
}

// Runs a user event's callbacks in the call that sets the event, as Beignet does.
void run_user_event_callbacks(object *event) {
  {
    LOCKED;
    for (callback *entry = event->callbacks; entry; entry = entry->next)
      entry->is_due = true;
  }
  run_due_callbacks(event);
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
    notify(event, status, data); // Beignet calls back at once too.
    return CL_SUCCESS;
  }
  RECORD(CallbackSet, .site = call_site(function, 0), .event = (uintptr_t)event,
         .is_for_completion = trigger == CL_COMPLETE);
  callback *entry = duplicate_bytes(
      &(callback){NULL, owner, event, trigger, notify, data, 0, false, record->queue ? 2 : 1},
      sizeof *entry);
  backend.clRetainEvent(event);
  {
    LOCKED;
    entry->position = trace_position();
    *(owner->callbacks ? owner->end_of_callbacks : &owner->callbacks) = entry;
    owner->end_of_callbacks = &entry->next;
  }
  if (!record->queue)
    return CL_SUCCESS;
  flush_backend_queue_of(event);
  return report_backend_error(
      function, backend.clSetEventCallback(event, CL_COMPLETE, on_backend_callback, entry), 0);
}
