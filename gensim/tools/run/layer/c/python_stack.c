// Reads the calling thread's Python stack, if it has one. The code uses only CPython's public
// functions, and looks them up at run time instead of linking to them.
#include "layer.h"

#include <dlfcn.h>

enum { MAX_FRAMES = 64 };

// Looks up a CPython function by name and caches the result. Evaluates to NULL if it is missing.
#define PYTHON(result, name, ...)                                                                  \
  ({                                                                                               \
    static result (*found)(__VA_ARGS__);                                                           \
    found ? found : (found = dlsym(RTLD_DEFAULT, #name));                                          \
  })

static void *get_attribute(void *object, const char *name) {
  return object ? PYTHON(void *, PyObject_GetAttrString, void *, const char *)(object, name) : NULL;
}

static void decref(void *object) {
  PYTHON(void, Py_DecRef, void *)(object);
}

// Appends a frame as FILE:LINE. Returns false for the None that follows the outermost frame.
static bool append_frame(message *frames, void *frame) {
  void *line = get_attribute(frame, "f_lineno");
  void *code = line ? get_attribute(frame, "f_code") : NULL;
  void *file = get_attribute(code, "co_filename");
  void *bytes = file ? PYTHON(void *, PyUnicode_EncodeFSDefault, void *)(file) : NULL;
  if (bytes) {
    const char *name = PYTHON(const char *, PyBytes_AsString, void *)(bytes);
    char number[32];
    snprintf(number, sizeof number, ":%ld", PYTHON(long, PyLong_AsLong, void *)(line));
    append(frames, name, strlen(name));
    append(frames, number, strlen(number) + 1);
  }
  decref(bytes);
  decref(file);
  decref(code);
  decref(line);
  return bytes != NULL;
}

void append_python_stack(message *frames) {
  static bool has_no_python;
  int (*is_running)(void) = has_no_python ? NULL : PYTHON(int, Py_IsInitialized, void);
  if ((has_no_python = !is_running) || !is_running() ||
      !PYTHON(void *, PyGILState_GetThisThreadState, void)())
    return;
  // With a subinterpreter, this thread may already hold the GIL, and taking it would deadlock.
  void *newest = PYTHON(void *, PyInterpreterState_Head, void)();
  if (newest != PYTHON(void *, PyInterpreterState_Main, void)())
    return;
  int gil_state = PYTHON(int, PyGILState_Ensure, void)();
  void *error[3]; // Save any pending exception. Restoring it discards exceptions raised here.
  PYTHON(void, PyErr_Fetch, void **, void **, void **)(&error[0], &error[1], &error[2]);
  void *frame = PYTHON(void *, PyEval_GetFrame, void)();
  PYTHON(void, Py_IncRef, void *)(frame);
  for (int depth = 0; depth < MAX_FRAMES && append_frame(frames, frame); depth++) {
    void *caller = get_attribute(frame, "f_back");
    decref(frame);
    frame = caller;
  }
  decref(frame);
  PYTHON(void, PyErr_Restore, void *, void *, void *)(error[0], error[1], error[2]);
  PYTHON(void, PyGILState_Release, int)(gil_state);
}
