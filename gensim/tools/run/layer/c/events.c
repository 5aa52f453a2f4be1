// User events, and the calls by which a program waits.
#include "layer.h"

static bool has_cancelled; // The program has given a user event an error as its status.

// Tells gensim of a host's failure, unless it only passes on the program's own cancellation.
cl_int backend_waited(const char *function, cl_int status) {
  bool is_cancelled = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
                      __atomic_load_n(&has_cancelled, __ATOMIC_RELAXED);
  return is_cancelled ? status : backend_returned(function, status, 0);
}

cl_event layer_clCreateUserEvent(cl_context context, cl_int *errcode_ret) {
  cl_int status;
  cl_event event = backend.clCreateUserEvent(context, &status);
  if (event) {
    object *known = new_object(event, 0);
    LOCKED;
    known->step = new_user_event();
  }
  return with_status(event, backend_returned("clCreateUserEvent", status, 0), errcode_ret);
}

cl_int layer_clSetUserEventStatus(cl_event event, cl_int progress) {
  object *known = object_of(event);
  if (progress < CL_COMPLETE)
    __atomic_store_n(&has_cancelled, true, __ATOMIC_RELAXED);
  {
    LOCKED;
    if (known->step && !known->step->queue && progress <= CL_COMPLETE)
      end_user_event(known->step);
  }
  cl_int status = backend.clSetUserEventStatus(event, progress);
  run_callbacks_of_ended(false);
  return backend_returned("clSetUserEventStatus", status, 0);
}

void see_events(const char *function, cl_uint count, const cl_event *events) {
  MESSAGE(clashes);
  for (cl_uint n = 0; n < count; n++) {
    object *known = object_of(events[n]);
    LOCKED;
    known->was_awaited = true;
    if (known->step)
      see_end(known->step, &clashes);
  }
  tell_of_clashes(&clashes, function, 0);
}

cl_int layer_clWaitForEvents(cl_uint count, const cl_event *events) {
  const char *function = "clWaitForEvents";
  MESSAGE(clashes);
  for (cl_uint n = 0; events && n < count; n++) {
    LOCKED;
    const step *command = object_of(events[n])->step;
    if (command && !has_ended(command))
      check_callback(command->queue, "waits-in-callback", &clashes);
  }
  tell_of_clashes(&clashes, function, 0);
  cl_int status = backend.clWaitForEvents(count, events);
  // With several events, a failure does not say which have ended.
  if (!status || (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && count == 1))
    see_events(function, count, events);
  run_callbacks_of_ended(false);
  return backend_waited(function, status);
}

cl_int layer_clGetEventInfo(cl_event event, cl_uint name, size_t room, void *value,
                            size_t *size_out) {
  cl_int status = STATUS_OF(Query, .function = "clGetEventInfo", .code = name);
  if (!status)
    status = backend.clGetEventInfo(event, name, room, value, size_out);
  if (status || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value)
    return status;
  if (*(cl_int *)value <= CL_COMPLETE)
    see_events("clGetEventInfo", 1, &event);
  else
    flush_backend_queue_of(event);
  return status;
}

// Beignet needs no clFlush to get on with a command, but the host may.
void flush_backend_queue_of(cl_event event) {
  cl_command_queue queue = NULL;
  backend.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  if (queue)
    backend.clFlush(queue);
}

// Lets the host flush or finish a queue, and notes what the program has then seen.
static cl_int wait_on_queue(const char *function, cl_command_queue handle, bool finishes) {
  timeline *queue = object_of(handle)->timeline;
  MESSAGE(clashes);
  uint64_t last = 0;
  bool is_held = false;
  if (queue) {
    LOCKED;
    last = queue->last;
    is_held = has_held_command(queue);
    check_callback(queue, finishes ? "waits-in-callback" : "flushes-in-callback", &clashes);
  }
  if (is_held && !finishes)
    STATUS_OF(FlushHeld, .function = function);
  cl_int status = finishes ? backend.clFinish(handle) : backend.clFlush(handle);
  if (queue && (finishes || !is_held)) {
    LOCKED;
    (finishes ? see_finish : see_flush)(queue, last, &clashes);
  }
  tell_of_clashes(&clashes, function, 0);
  if (finishes)
    run_callbacks_of_ended(true);
  return status;
}

cl_int layer_clFlush(cl_command_queue queue) {
  return wait_on_queue("clFlush", queue, false);
}

cl_int layer_clFinish(cl_command_queue queue) {
  return backend_waited("clFinish", wait_on_queue("clFinish", queue, true));
}

cl_int layer_clRetainCommandQueue(cl_command_queue queue) {
  add_reference(object_of(queue));
  return backend.clRetainCommandQueue(queue);
}

// Each release flushes, and the last one waits until the queue has finished.
cl_int layer_clReleaseCommandQueue(cl_command_queue handle) {
  const char *function = "clReleaseCommandQueue";
  object *queue = object_of(handle);
  if (queue->timeline) {
    wait_on_queue(function, handle, false);
    bool is_last = !__atomic_sub_fetch(&queue->references, 1, __ATOMIC_ACQ_REL), is_held;
    {
      LOCKED;
      is_held = has_held_command(queue->timeline);
    }
    if (is_last && !is_held)
      wait_on_queue(function, handle, true);
  }
  return backend.clReleaseCommandQueue(handle);
}
