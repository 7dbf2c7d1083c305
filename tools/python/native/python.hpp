#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <unistd.h>

#include <exception>
#include <memory>

#include "api/v2xauth.h"
#include "base/error.hpp"
#include "base/handle.hpp"

/// Python's C API, with references that free themselves and errors that are exceptions.
namespace v2xauth::python {

using Reference = Handle<PyObject, Py_DecRef>;

/// Python's own error is set already.
struct Raised {};

inline PyObject* made(PyObject* object) {
  if (object == nullptr) throw Raised();
  return object;
}

inline void check(v2xauth_error* error) {
  const Handle<v2xauth_error, v2xauth_error_free> owned(error);
  if (owned) throw Error(v2xauth_error_message(error));
}

template <class... Places>
void parse(PyObject* arguments, const char* format, Places*... places) {
  if (PyArg_ParseTuple(arguments, format, places...) == 0) throw Raised();
}

/// Python ends a daemon thread that asks for the GIL during shutdown, by unwinding its stack. Destructors
/// would then run without the GIL, so the thread sleeps until the process ends instead.
template <class Take>
auto take_gil(const Take& take) {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

template <class Work>
void without_gil(const Work& work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil([&] { PyEval_RestoreThread(state); });
  if (failure) std::rethrow_exception(failure);
}

template <class Object, class Free>
PyObject* to_capsule(std::unique_ptr<Object, Free> object) {
  PyObject* const capsule = made(PyCapsule_New(object.get(), typeid(Object*).name(), [](PyObject* self) {
    Free()(static_cast<Object*>(PyCapsule_GetPointer(self, typeid(Object*).name())));
  }));
  std::ignore = object.release();
  return capsule;
}

template <class Object>
Object* from_capsule(PyObject* capsule) {
  void* const object = PyCapsule_GetPointer(capsule, typeid(Object*).name());
  if (object == nullptr) throw Raised();
  return static_cast<Object*>(object);
}

/// The view lasts as long as the object.
inline v2xauth_bytes view_of(PyObject* bytes) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) != 0) throw Raised();
  return {reinterpret_cast<const uint8_t*>(data), static_cast<size_t>(size)};
}

}  // namespace v2xauth::python
