// What every command goes through: its wait list, its place in time, and its event.
#include "layer.h"

static const char *state_of(cl_uint count, const cl_event *wait_list, const cl_event *event) {
  const char *state = "sound";
  bool has_failed = false;
  if (!count != !wait_list)
    return "malformed";
  for (cl_uint n = 0; n < count; n++) {
    cl_int progress = CL_COMPLETE;
    if (backend.clGetEventInfo(wait_list[n], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                               &progress, NULL))
      return "malformed";
    if (event == &wait_list[n])
      return "has-own-event";
    if (event && *event == wait_list[n])
      state = "has-former-event";
    has_failed |= progress < CL_COMPLETE;
  }
  return has_failed ? "has-failed-event" : state;
}

void begin_command(enqueuing *command, const char *function, cl_command_queue queue,
                   cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
  command->function = function;
  command->queue = queue;
  command->wait_count = wait_count;
  command->wait_list = wait_list;
  command->event = event;
  command->wait_list_state = state_of(wait_count, wait_list, event);
  command->kernel = 0;
  command->host_pointer = NULL;
  command->pattern = (span){0};
  command->is_blocking = false;
  command->reply = (BackendCommand){0};
  command->step = NULL;
  start_message(&command->memories);
}

// Gives a command that Beignet accepts its place in time, and tells gensim of what it clashes with.
// This comes before the host has it, as a blocking one is over after that.
void place_in_time(enqueuing *command, span uses) {
  const BackendCommand *reply = &command->reply;
  step described = {.queue = object_of(command->queue)->timeline,
                    .is_on_cpu = reply->is_on_cpu,
                    .is_blocking = command->is_blocking,
                    .is_barrier = reply->is_barrier,
                    .waits_for_all = reply->waits_for_all,
                    .skips_queue = reply->skips_queue,
                    .is_async_transfer_without_event =
                        reply->uses_host_memory && !command->is_blocking && !command->event};
  if (!described.queue) // The host will refuse it.
    return;
  MESSAGE(clashes);
  bool may_clash_later = false;
  step *own;
  {
    LOCKED;
    span events = {command->wait_list, command->wait_count * sizeof(cl_event)};
    if (described.is_blocking || described.waits_for_all)
      check_callback(described.queue,
                     described.is_blocking ? "flushes-in-callback" : "waits-in-callback", &clashes);
    own = command->step = new_step(described, events, &clashes);
    FOR_EACH(const used_bytes, each, uses) {
      may_clash_later |= note_use(own, each->memory, each->how, &clashes);
    }
    if (own->was_queued && command->pattern.data) {
      own->pattern = command->pattern;
      own->pattern_as_given = copy_of(own->pattern.data, own->pattern.size);
    }
  }
  for (cl_uint n = 0; n < command->wait_count; n++) {
    const step *awaited = object_of(command->wait_list[n])->step;
    if (awaited && awaited->queue && awaited->queue != own->queue)
      flush_backend_queue_of(command->wait_list[n]);
  }
  if (may_clash_later)
    own->place = place_of_call(command->function, command->kernel);
  if (own->chain && own->chain == (uint64_t)own->queue->manner.longest_chain)
    STATUS_OF(LongChain);
  tell_of_clashes(&clashes, command->function, command->kernel);
}

// For a command that the host has taken.
void note_enqueued(enqueuing *command) {
  object *event = command->event ? new_object(*command->event, 0) : NULL;
  step *own = command->step;
  if (!own || (!event && !own->is_blocking))
    return;
  MESSAGE(clashes);
  {
    LOCKED;
    if (event) {
      event->step = kept_step(own);
      event->was_awaited = own->is_blocking;
    }
    if (own->is_blocking) {
      see_flush(own->queue, own->serial, &clashes);
      see_end(own, &clashes);
    }
  }
  tell_of_clashes(&clashes, command->function, 0);
}

void end_command(enqueuing *command) {
  end_message(&command->memories);
  LOCKED;
  drop_step(command->step);
}
