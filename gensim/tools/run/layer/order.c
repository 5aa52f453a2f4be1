// Follows what each command waits for, so that gensim can be told which ones it might overtake.
// The host's own progress plays no part: a command has ended once the program has seen it end.
#include "layer.h"

enum { GATES_OF_A_KIND = 32 };

static uint64_t last_serial, last_before_pause;
static unsigned user_event_count, unset_user_events[GATES_OF_A_KIND];

static bool is_finished(const step *command_step) {
  return !command_step->queue || command_step->serial <= command_step->queue->finished;
}

static uint64_t gate_of_queue(const object *queue) {
  return 1ull << (GATES_OF_A_KIND + (uintptr_t)queue / sizeof *queue % GATES_OF_A_KIND);
}

static void wait_for(step *waiting, const step *other) {
  if (is_finished(other))
    return;
  waiting->gates |= other->gates;
  if (other->queue != waiting->queue)
    waiting->gates |= gate_of_queue(other->queue);
  else if (other->serial > waiting->latest)
    waiting->latest = other->serial;
}

static void finish(object *queue, uint64_t serial) {
  if (!queue || serial <= queue->finished)
    return;
  if (!queue->is_user_event && !is_finished(&queue->step) && serial >= queue->step.serial)
    count_busy_queues(-1);
  queue->finished = serial;
}

static const char *state_of(cl_uint count, const cl_event *wait_list, const cl_event *event) {
  const char *state = "sound";
  bool has_failed = false;
  if (!count != !wait_list)
    return "malformed";
  for (cl_uint n = 0; n < count; n++) {
    cl_int progress = CL_COMPLETE;
    if (host.clGetEventInfo(wait_list[n], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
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
  command->step = (step){.function = function, .queue = object_of(queue)};
  command->is_blocking = false;
  command->reply = (HostCommand){0};
  start_message(&command->memories);
  start_message(&command->passed);
  for (cl_uint n = 0; wait_list && n < wait_count; n++) {
    const object *awaited = object_of(wait_list[n]);
    LOCKED;
    wait_for(&command->step, &awaited->step);
  }
}

// Notes that the command uses the memory, and whether it could pass the last one that did.
void note_use(enqueuing *command, object *memory) {
  if (!memory)
    return;
  append(&command->memories, &memory->whole, sizeof memory->whole);
  LOCKED;
  const step *earlier = &memory->whole->step;
  const object *queue = command->step.queue;
  if (earlier->queue != queue || queue->is_unordered || is_finished(earlier) ||
      earlier->serial <= queue->fenced || (earlier->serial <= last_before_pause && !earlier->gates))
    return;
  bool waits_as_long =
      !(earlier->gates & ~command->step.gates) &&
      (command->step.latest >= earlier->latest || earlier->latest <= queue->finished);
  if (!waits_as_long)
    append_text(&command->passed, earlier->function);
}

void note_enqueued(enqueuing *command) {
  object *event = command->event ? new_object(*command->event, 0) : NULL;
  LOCKED;
  step *own = &command->step;
  object *queue = own->queue;
  bool is_alone = !own->latest && !own->gates;
  if (command->reply.waits_for_all)
    wait_for(own, &queue->step);
  if (queue->fenced > queue->finished && queue->fenced > own->latest)
    own->latest = queue->fenced;
  bool has_to_wait = own->latest || own->gates;
  own->serial = ++last_serial;
  if (command->reply.is_barrier)
    queue->fenced = own->serial;
  count_busy_queues(is_finished(&queue->step));
  uint64_t gates = is_finished(&queue->step) ? 0 : queue->step.gates;
  queue->step = (step){.queue = queue, .serial = own->serial, .gates = gates | own->gates};
  if (command->is_blocking)
    finish(queue, own->serial);
  if (!is_alone)
    FOR_EACH(object *, memory, command->memories)
  (*memory)->step = *own;
  if (event && (has_to_wait || !command->reply.is_done_at_once))
    event->step = *own;
  if (event)
    event->was_awaited = command->is_blocking;
}

void note_pause(void) {
  LOCKED;
  last_before_pause = last_serial;
}

void end_command(enqueuing *command) {
  end_message(&command->memories);
  end_message(&command->passed);
}

// Whether a command of the queue waits for a user event that has not been set.
bool is_held(cl_command_queue handle) {
  object *queue = object_of(handle);
  LOCKED;
  for (int n = 0; !is_finished(&queue->step) && n < GATES_OF_A_KIND; n++)
    if (queue->step.gates >> n & 1 && unset_user_events[n])
      return true;
  return false;
}

cl_event layer_clCreateUserEvent(cl_context context, cl_int *errcode_ret) {
  cl_int status;
  cl_event event = host.clCreateUserEvent(context, &status);
  if (event) {
    object *known = new_object(event, 0);
    LOCKED;
    unsigned gate = user_event_count++ % GATES_OF_A_KIND;
    unset_user_events[gate]++;
    known->is_user_event = true;
    known->step = (step){.queue = known, .serial = ++last_serial, .gates = 1ull << gate};
  }
  return with_status(event, host_returned("clCreateUserEvent", status, 0), errcode_ret);
}

cl_int layer_clSetUserEventStatus(cl_event event, cl_int progress) {
  object *known = object_of(event);
  {
    LOCKED;
    if (known->step.queue == known && !is_finished(&known->step) && progress <= CL_COMPLETE) {
      unset_user_events[__builtin_ctzll(known->step.gates)]--;
      finish(known, known->step.serial);
    }
  }
  return host_returned("clSetUserEventStatus", host.clSetUserEventStatus(event, progress), 0);
}

static void note_awaited(cl_event event) {
  object *known = object_of(event);
  LOCKED;
  known->was_awaited = true;
  finish(known->step.queue, known->step.serial);
}

cl_int layer_clWaitForEvents(cl_uint count, const cl_event *events) {
  cl_int status = host.clWaitForEvents(count, events);
  for (cl_uint n = 0; !status && n < count; n++)
    note_awaited(events[n]);
  return host_returned("clWaitForEvents", status, 0);
}

cl_int layer_clGetEventInfo(cl_event event, cl_uint name, size_t room, void *value,
                            size_t *size_out) {
  cl_int status = STATUS_OF(Query, .function = "clGetEventInfo", .code = name);
  if (!status)
    status = host.clGetEventInfo(event, name, room, value, size_out);
  if (!status && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value && !*(cl_int *)value)
    note_awaited(event);
  return status;
}

cl_int layer_clFinish(cl_command_queue handle) {
  object *queue = object_of(handle);
  uint64_t serial = queue->step.serial;
  cl_int status = host.clFinish(handle);
  if (!status) {
    LOCKED;
    finish(queue, serial);
  }
  return host_returned("clFinish", status, 0);
}

cl_int layer_clSetEventCallback(cl_event event, cl_int progress,
                                void (*notify)(cl_event, cl_int, void *), void *data) {
  return host_returned("clSetEventCallback", host.clSetEventCallback(event, progress, notify, data),
                       0);
}
