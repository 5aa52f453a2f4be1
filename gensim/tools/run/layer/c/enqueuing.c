// The handling shared by all commands: checking the wait list, updating the queue's timeline and
// recording the event.
#include "layer.h"

// Classifies a command's wait list, as one of the values of WaitList in queues.py.
static const char *classify_wait_list(cl_uint count, const cl_event *wait_list,
                                      const cl_event *event) {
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
  command->wait_list_state = classify_wait_list(wait_count, wait_list, event);
  command->kernel = 0;
  command->host_pointer = NULL;
  command->pattern = (span){0};
  command->is_blocking = false;
  command->reply = (BackendCommand){0};
  command->step = NULL;
  init_message(&command->memories);
}

// Adds a command that Beignet accepts to its queue's timeline, and reports any conflicts to gensim.
// Call this before passing the command to the backend, because a blocking command has already
// completed when the backend returns.
void add_to_timeline(pending_command *command, span uses) {
  const BackendCommand *reply = &command->reply;
  step description = {.queue = object_of(command->queue)->timeline,
                      .is_on_cpu = reply->is_on_cpu,
                      .is_blocking = command->is_blocking,
                      .is_barrier = reply->is_barrier,
                      .waits_for_all = reply->waits_for_all,
                      .skips_queue = reply->skips_queue,
                      .is_async_transfer_without_event =
                          reply->uses_host_memory && !command->is_blocking && !command->event};
  if (!description.queue) // The queue is unknown, so the backend will refuse the command.
    return;
  MESSAGE(clashes);
  bool may_conflict_later = false;
  step *entry;
  {
    LOCKED;
    span events = {command->wait_list, command->wait_count * sizeof(cl_event)};
    if (description.is_blocking || description.waits_for_all)
      check_callback(description.queue,
                     description.is_blocking ? "flushes-in-callback" : "waits-in-callback",
                     &clashes);
    entry = command->step = new_step(description, events, &clashes);
    FOR_EACH(const object_access, access, uses) {
      may_conflict_later |= note_use(entry, access->memory, access->range, &clashes);
    }
    if (entry->was_queued && command->pattern.data) {
      entry->pattern = command->pattern;
      entry->pattern_as_given = duplicate_bytes(entry->pattern.data, entry->pattern.size);
    }
  }
  for (cl_uint n = 0; n < command->wait_count; n++) {
    const step *awaited = object_of(command->wait_list[n])->step;
    if (awaited && awaited->queue && awaited->queue != entry->queue)
      flush_backend_queue_of(command->wait_list[n]);
  }
  if (may_conflict_later)
    entry->place = place_of_call(command->function, command->kernel);
  if (entry->chain && entry->chain == (uint64_t)entry->queue->manner.longest_chain)
    ERROR_CODE_OF(LongEventChain);
  tell_of_clashes(&clashes, command->function, command->kernel);
}

// Records a command that the backend has accepted: its event, and its completion if it is blocking.
void record_enqueued(pending_command *command) {
  object *event = command->event ? new_object(*command->event, 0) : NULL;
  step *entry = command->step;
  if (!entry || (!event && !entry->is_blocking))
    return;
  MESSAGE(clashes);
  {
    LOCKED;
    if (event) {
      event->step = kept_step(entry);
      event->was_awaited = entry->is_blocking;
    }
    if (entry->is_blocking) {
      see_flush(entry->queue, entry->serial, &clashes);
      see_end(entry, &clashes);
    }
  }
  tell_of_clashes(&clashes, command->function, 0);
}

void end_command(pending_command *command) {
  free_message(&command->memories);
  LOCKED;
  drop_step(command->step);
}
