#pragma once

#include "tools/python/native/python.hpp"

namespace v2xauth::python {

/// What a Python record has beyond a v2xauth_record.
struct RecordForm {
  /// The class Record, which is a named tuple.
  PyTypeObject* type = nullptr;
  int with_signed_bytes = 0;
  /// The name of the file, if the frames are from one.
  PyObject* origin = Py_None;
};

/// Appends a Record for each of the records, whose frames are numbered from `first_frame`.
void append_records(PyObject* list, const v2xauth_records* records, size_t first_frame,
                    const RecordForm& form);

}  // namespace v2xauth::python
