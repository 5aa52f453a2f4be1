// The handling shared by all commands: checking the wait list and recording the command.
#include "layer.h"

// Classifies a command's wait list, as one of the values of WaitList in queues.py.
static const char *classify_wait_list(cl_command_queue queue, cl_uint count,
                                      const cl_event *wait_list, const cl_event *event) {
  const char *state = "sound";
  bool has_failed = false;
  if (!count != !wait_list)
    return "malformed";
  for (cl_uint n = 0; n < count; n++) {
    cl_int execution_status = CL_COMPLETE;
    if (backend.clGetEventInfo(wait_list[n], CL_EVENT_COMMAND_EXECUTION_STATUS,
                               sizeof execution_status, &execution_status, NULL))
      return "malformed";
    if (event == &wait_list[n])
      return "has-own-event";
    cl_context context = object_of(wait_list[n])->context;
    if (context && object_of(queue)->context && context != object_of(queue)->context)
      return "has-foreign-event";
    if (event && *event == wait_list[n])
      state = "has-former-event";
    has_failed |= execution_status < CL_COMPLETE;
  }
  return has_failed ? "has-failed-event" : state;
}

void begin_command(pending_command *command, const char *function, cl_command_queue queue,
                   cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  command->function = function;
  command->queue = queue;
  command->wait_count = wait_count;
  command->wait_list = wait_list;
  command->event = event;
  command->wait_list_state = classify_wait_list(queue, wait_count, wait_list, event);
  command->launch = (launch_identity){0};
  command->host_pointer = command->host_source = NULL;
  command->pattern = (span){0};
  command->is_blocking = false;
  command->reply = (BackendCommand){0};
  init_message(&command->accesses);
}

// Beignet makes progress without clFlush, but a backend may wait for ever for another queue.
void flush_awaited_queues(const pending_command *command) {
  for (cl_uint n = 0; n < command->wait_count; n++) {
    const object *queue = object_of(command->wait_list[n])->queue;
    if (queue && queue->handle != command->queue)
      flush_backend_queue_of(command->wait_list[n]);
  }
}

// Records a command that the backend has accepted.
void record_enqueued(pending_command *command) {
  object *queue = object_of(command->queue);
  int64_t site = call_site(command->function, command->launch.kernel);
  static __thread launch_identity previous;
  bool is_repeat = previous.kernel && !memcmp(&previous, &command->launch, sizeof previous);
  previous = command->launch;
  if (command->is_blocking || command->pattern.data)
    check_patterns(site, NULL);
  RECORD(Enqueued, .site = site, .queue = (uintptr_t)command->queue,
         .is_in_order = queue->is_in_order,
         .wait_list = {command->wait_list, command->wait_count * sizeof(cl_event)},
         .accesses = span_of(&command->accesses),
         .event = command->event ? (uintptr_t)*command->event : 0,
         .is_blocking = command->is_blocking, .pattern = (uintptr_t)command->pattern.data,
         .thread = (uintptr_t)pthread_self(), .is_repeat = is_repeat, CALLBACK_FIELDS);
  if (command->pattern.data)
    watch_pattern(command->queue, command->pattern);
  if (command->event) {
    object *event = new_object(*command->event, 0);
    event->queue = queue;
    event->context = queue->context;
    event->was_awaited = command->is_blocking;
  }
}

void end_command(pending_command *command) {
  free_message(&command->accesses);
}
