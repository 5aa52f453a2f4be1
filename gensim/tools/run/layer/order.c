// Follows what each command waits for, so that gensim can be told which ones it might overtake.
// The host's own progress plays no part: a command has ended once the program has seen it end.
#include "layer.h"

enum { GATES_OF_A_KIND = 32 };

static uint64_t last_serial, last_before_pause;
static unsigned user_event_count, unset_user_events[GATES_OF_A_KIND];

static bool is_finished(const step *it) {
  return !it->queue || it->serial <= it->queue->finished;
}

static uint64_t gate_of_queue(const object *queue) {
  return 1ull << (GATES_OF_A_KIND + (uintptr_t)queue / sizeof *queue % GATES_OF_A_KIND);
}

static void wait_for(step *it, const step *other) {
  if (is_finished(other))
    return;
  it->gates |= other->gates;
  if (other->queue != it->queue)
    it->gates |= gate_of_queue(other->queue);
  else if (other->serial > it->latest)
    it->latest = other->serial;
}

static void finish(object *queue, uint64_t serial) {
  if (queue && serial > queue->finished)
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

void begin_command(command *it, const char *function, cl_command_queue queue, cl_uint count,
                   const cl_event *wait_list, cl_event *event) {
  it->step = (step){.function = function, .queue = object_of(queue)};
  it->wait_list = state_of(count, wait_list, event);
  it->event = event;
  start_message(&it->memories);
  start_message(&it->passed);
  for (cl_uint n = 0; wait_list && n < count; n++) {
    const object *awaited = object_of(wait_list[n]);
    LOCKED;
    wait_for(&it->step, &awaited->step);
  }
}

void uses(command *it, object *memory) {
  if (!memory)
    return;
  append(&it->memories, &memory->whole, sizeof memory->whole);
  LOCKED;
  const step *earlier = &memory->whole->step;
  const object *queue = it->step.queue;
  if (earlier->queue != queue || queue->is_unordered || is_finished(earlier) ||
      earlier->serial <= queue->fenced || (earlier->serial <= last_before_pause && !earlier->gates))
    return;
  bool waits_as_long = !(earlier->gates & ~it->step.gates) &&
                       (it->step.latest >= earlier->latest || earlier->latest <= queue->finished);
  if (!waits_as_long)
    append(&it->passed, earlier->function, strlen(earlier->function) + 1);
}

void note_enqueued(command *it, const Answer *answer, bool is_blocking) {
  object *event = it->event ? renewed(*it->event, 0) : NULL;
  LOCKED;
  step *own = &it->step;
  object *queue = own->queue;
  bool is_alone = !own->latest && !own->gates;
  if (answer->waits_for_all)
    wait_for(own, &queue->step);
  if (queue->fenced > queue->finished && queue->fenced > own->latest)
    own->latest = queue->fenced;
  bool has_to_wait = own->latest || own->gates;
  own->serial = ++last_serial;
  if (answer->is_barrier)
    queue->fenced = own->serial;
  uint64_t gates = is_finished(&queue->step) ? 0 : queue->step.gates;
  queue->step = (step){.queue = queue, .serial = own->serial, .gates = gates | own->gates};
  if (is_blocking)
    finish(queue, own->serial);
  for (size_t n = 0; !is_alone && n < it->memories.size / sizeof(object *); n++)
    ((object **)it->memories.data)[n]->step = *own;
  if (event && (has_to_wait || !answer->is_done_at_once))
    event->step = *own;
  if (event)
    event->was_awaited = is_blocking;
}

void note_pause(void) {
  LOCKED;
  last_before_pause = last_serial;
}

void end_command(command *it) {
  end_message(&it->memories);
  end_message(&it->passed);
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
    object *it = renewed(event, 0);
    LOCKED;
    unsigned gate = user_event_count++ % GATES_OF_A_KIND;
    unset_user_events[gate]++;
    it->step = (step){.queue = it, .serial = ++last_serial, .gates = 1ull << gate};
  }
  return made(event, host_returned("clCreateUserEvent", status, 0), errcode_ret);
}

cl_int layer_clSetUserEventStatus(cl_event event, cl_int progress) {
  object *it = object_of(event);
  {
    LOCKED;
    if (it->step.queue == it && !is_finished(&it->step) && progress <= CL_COMPLETE) {
      unset_user_events[__builtin_ctzll(it->step.gates)]--;
      finish(it, it->step.serial);
    }
  }
  return host_returned("clSetUserEventStatus", host.clSetUserEventStatus(event, progress), 0);
}

static void note_awaited(cl_event event) {
  object *it = object_of(event);
  LOCKED;
  it->was_awaited = true;
  finish(it->step.queue, it->step.serial);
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
