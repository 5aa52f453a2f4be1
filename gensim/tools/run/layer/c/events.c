// User events, and the calls that flush a queue or wait for commands.
#include "layer.h"

static bool has_cancelled; // Whether the program has set a user event to an error status.

// Reports a backend error to gensim, unless it results from the program cancelling a user event.
cl_int report_wait_error(const char *function, cl_int status) {
  bool is_cancelled = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST &&
                      __atomic_load_n(&has_cancelled, __ATOMIC_RELAXED);
  return is_cancelled ? status : report_backend_error(function, status, 0);
}

cl_event layer_clCreateUserEvent(cl_context context, cl_int *errcode_ret) {
  cl_int status;
  cl_event event = backend.clCreateUserEvent(context, &status);
  if (event) {
    object *record = new_object(event, 0);
    LOCKED;
    record->step = new_user_event();
  }
  return with_error_code(event, report_backend_error("clCreateUserEvent", status, 0), errcode_ret);
}

cl_int layer_clSetUserEventStatus(cl_event event, cl_int execution_status) {
  object *record = object_of(event);
  if (execution_status < CL_COMPLETE)
    __atomic_store_n(&has_cancelled, true, __ATOMIC_RELAXED);
  {
    LOCKED;
    if (record->step && !record->step->queue && execution_status <= CL_COMPLETE)
      end_user_event(record->step);
  }
  cl_int status = backend.clSetUserEventStatus(event, execution_status);
  run_callbacks_of_ended(false);
  return report_backend_error("clSetUserEventStatus", status, 0);
}

// Records that the program has observed these events complete, and reports any conflicts.
void record_completed_events(const char *function, cl_uint count, const cl_event *events) {
  MESSAGE(clashes);
  for (cl_uint n = 0; n < count; n++) {
    object *record = object_of(events[n]);
    LOCKED;
    record->was_awaited = true;
    if (record->step)
      see_end(record->step, &clashes);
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
  // With several events, an error does not show which of them have completed.
  if (!status || (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && count == 1))
    record_completed_events(function, count, events);
  run_callbacks_of_ended(false);
  return report_wait_error(function, status);
}

cl_int layer_clGetEventInfo(cl_event event, cl_uint name, size_t capacity, void *value,
                            size_t *size_out) {
  cl_int status = ERROR_CODE_OF(Query, .function = "clGetEventInfo", .code = name);
  if (!status)
    status = backend.clGetEventInfo(event, name, capacity, value, size_out);
  if (status || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value)
    return status;
  if (*(cl_int *)value <= CL_COMPLETE)
    record_completed_events("clGetEventInfo", 1, &event);
  else
    flush_backend_queue_of(event);
  return status;
}

// Flushes an event's queue. Beignet makes progress without clFlush, but the backend may not.
void flush_backend_queue_of(cl_event event) {
  cl_command_queue queue = NULL;
  backend.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  if (queue)
    backend.clFlush(queue);
}

// Flushes or finishes a queue on the backend, and records which commands the program now knows to
// be submitted or complete.
static cl_int flush_or_finish(const char *function, cl_command_queue handle, bool is_finish) {
  timeline *queue = object_of(handle)->timeline;
  MESSAGE(clashes);
  uint64_t last_serial = 0;
  bool is_blocked = false;
  if (queue) {
    LOCKED;
    last_serial = queue->last;
    is_blocked = has_held_command(queue);
    check_callback(queue, is_finish ? "waits-in-callback" : "flushes-in-callback", &clashes);
  }
  if (is_blocked && !is_finish)
    ERROR_CODE_OF(FlushBlockedQueue, .function = function);
  cl_int status = is_finish ? backend.clFinish(handle) : backend.clFlush(handle);
  if (queue && (is_finish || !is_blocked)) {
    LOCKED;
    (is_finish ? see_finish : see_flush)(queue, last_serial, &clashes);
  }
  tell_of_clashes(&clashes, function, 0);
  if (is_finish)
    run_callbacks_of_ended(true);
  return status;
}

cl_int layer_clFlush(cl_command_queue queue) {
  return flush_or_finish("clFlush", queue, false);
}

cl_int layer_clFinish(cl_command_queue queue) {
  return report_wait_error("clFinish", flush_or_finish("clFinish", queue, true));
}

cl_int layer_clRetainCommandQueue(cl_command_queue queue) {
  add_reference(object_of(queue));
  return backend.clRetainCommandQueue(queue);
}

// In Beignet, every release flushes the queue, and the last release waits for it to finish.
cl_int layer_clReleaseCommandQueue(cl_command_queue handle) {
  const char *function = "clReleaseCommandQueue";
  object *queue = object_of(handle);
  if (queue->timeline) {
    flush_or_finish(function, handle, false);
    bool is_last = !__atomic_sub_fetch(&queue->references, 1, __ATOMIC_ACQ_REL), is_blocked;
    {
      LOCKED;
      is_blocked = has_held_command(queue->timeline);
    }
    if (is_last && !is_blocked)
      flush_or_finish(function, handle, true);
  }
  return backend.clReleaseCommandQueue(handle);
}
