// The module v2xauth._native. _native.pyi has its types. The Python classes check the arguments and hold a
// lock around every call.
#include "base/text.hpp"
#include "link/services/services.hpp"
#include "tools/python/native/file_batches.hpp"
#include "tools/python/native/records.hpp"

namespace v2xauth::python {
namespace {

/// The class v2xauth.Error.
PyObject* error_class = nullptr;

/// Applies one row, which is a setter's name and then its arguments.
void set_option(v2xauth_options* options, PyObject* row) {
  const char* setter = PyUnicode_AsUTF8(made(PyTuple_GetItem(row, 0)));
  if (setter == nullptr) throw Raised();
  const std::string_view name = setter;
  const char* text = nullptr;
  uint32_t psid = 0;
  Py_ssize_t count = 0;
  long long first = 0;
  long long second = 0;
  if (name == "country") {
    parse(row, "ss", &setter, &text);
    check(v2xauth_options_add_country(options, text));
  } else if (name == "position") {
    double latitude = 0;
    double longitude = 0;
    parse(row, "sdd", &setter, &latitude, &longitude);
    check(v2xauth_options_set_position(options, latitude, longitude));
  } else if (name == "key") {
    PyObject* numbers = nullptr;
    parse(row, "syO!", &setter, &text, &PyList_Type, &numbers);
    std::vector<uint32_t> psids(PyList_GET_SIZE(numbers));
    for (size_t i = 0; i < psids.size(); ++i)
      psids[i] = static_cast<uint32_t>(PyLong_AsUnsignedLong(PyList_GET_ITEM(numbers, i)));
    check(v2xauth_options_add_key(options, text, psids.data(), psids.size()));
  } else if (name == "update_psid") {
    parse(row, "syI", &setter, &text, &psid);
    check(v2xauth_options_set_update_psid(options, text, psid));
  } else if (name == "clock_offset") {
    parse(row, "sL", &setter, &first);
    check(v2xauth_options_set_clock_offset(options, first));
  } else if (name == "freshness") {
    parse(row, "sILL", &setter, &psid, &first, &second);
    check(v2xauth_options_set_freshness(options, psid, first, second));
  } else if (name == "content_check") {
    parse(row, "sIs", &setter, &psid, &text);
    check(v2xauth_options_set_content_check(options, psid, text));
  } else if (name == "send") {
    parse(row, "sn", &setter, &count);
    check(v2xauth_options_set_send(options, count != 0));
  } else if (name == "threads") {
    parse(row, "sn", &setter, &count);
    check(v2xauth_options_set_threads(options, count));
  } else {
    parse(row, "ssn", &setter, &text, &count);
    check(v2xauth_options_set_memory(options, text, count));
  }
}

PyObject* new_verifier(PyObject* rows) {
  v2xauth_options* options = nullptr;
  check(v2xauth_options_new(&options));
  const Handle<v2xauth_options, v2xauth_options_free> owned(options);
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(rows); ++i) set_option(options, PyTuple_GET_ITEM(rows, i));
  v2xauth_verifier* verifier = nullptr;
  without_gil([&] { check(v2xauth_verifier_new(options, &verifier)); });
  return to_capsule(Handle<v2xauth_verifier, v2xauth_verifier_free>(verifier));
}

PyObject* warnings_of(const v2xauth_verifier* verifier) {
  Reference list(made(PyList_New(0)));
  for (size_t i = 0; const char* warning = v2xauth_verifier_warning(verifier, i); ++i) {
    if (PyList_Append(list.get(), Reference(made(PyUnicode_FromString(warning))).get()) != 0) throw Raised();
  }
  return list.release();
}

PyObject* trust_directory(PyObject* arguments) {
  PyObject* capsule = nullptr;
  const char* directory = nullptr;
  parse(arguments, "Oy", &capsule, &directory);
  auto* const verifier = from_capsule<v2xauth_verifier>(capsule);
  without_gil([&] { check(v2xauth_verifier_trust_directory(verifier, directory)); });
  return warnings_of(verifier);
}

PyObject* trust_bytes(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* pairs = nullptr;
  parse(arguments, "OO!", &capsule, &PyTuple_Type, &pairs);
  std::vector<const char*> names(PyTuple_GET_SIZE(pairs));
  std::vector<v2xauth_bytes> files(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    PyObject* content = nullptr;
    parse(PyTuple_GET_ITEM(pairs, i), "yS", &names[i], &content);
    files[i] = view_of(content);
  }
  auto* const verifier = from_capsule<v2xauth_verifier>(capsule);
  without_gil(
      [&] { check(v2xauth_verifier_trust_bytes(verifier, files.data(), names.data(), files.size())); });
  return warnings_of(verifier);
}

PyObject* set_clock(PyObject* arguments) {
  PyObject* capsule = nullptr;
  const char* clock = nullptr;
  parse(arguments, "Os", &capsule, &clock);
  check(v2xauth_verifier_set_clock(from_capsule<v2xauth_verifier>(capsule), clock));
  Py_RETURN_NONE;
}

/// A file's datagrams are split as the command splits them, and a caller's frames get one record each.
enum class Splitting : uint8_t { none, into_packets };

PyObject* verify_all(PyObject* capsule, std::span<const v2xauth_frame> frames, Splitting splitting,
                     int64_t time, size_t first_frame, const RecordForm& form) {
  auto* const verifier = from_capsule<v2xauth_verifier>(capsule);
  check(v2xauth_verifier_set_splitting(verifier, splitting == Splitting::into_packets));
  Reference list(made(PyList_New(0)));
  for (size_t done = 0; done < frames.size(); done += frames_per_batch) {
    if (done > 0 && PyErr_CheckSignals() != 0) throw Raised();
    const size_t count = std::min(frames.size() - done, frames_per_batch);
    v2xauth_records* records = nullptr;
    without_gil([&] { check(v2xauth_verify(verifier, &frames[done], count, time, &records)); });
    const Handle<v2xauth_records, v2xauth_records_free> owned(records);
    append_records(list.get(), records, first_frame + done, form);
  }
  return list.release();
}

/// The frames are bytes in a tuple, so no other thread can change or free one while the GIL is released.
PyObject* verify(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* contents = nullptr;
  PyObject* times = nullptr;
  int framing = 0;
  long long time = 0;
  RecordForm form;
  parse(arguments, "OO!iLO!O!p", &capsule, &PyTuple_Type, &contents, &framing, &time, &PyTuple_Type, &times,
        &PyType_Type, &form.type, &form.with_signed_bytes);
  std::vector<v2xauth_frame> frames(PyTuple_GET_SIZE(contents));
  for (Py_ssize_t i = 0; i < std::ssize(frames); ++i) {
    const bool has_time = i < PyTuple_GET_SIZE(times);
    frames[i] = {.bytes = view_of(PyTuple_GET_ITEM(contents, i)),
                 .framing = framing,
                 .has_time = has_time,
                 .time = has_time ? PyLong_AsLongLong(PyTuple_GET_ITEM(times, i)) : 0};
  }
  if (PyErr_Occurred() != nullptr) throw Raised();
  return verify_all(capsule, frames, Splitting::none, time, 1, form);
}

PyObject* open_file(PyObject* arguments) {
  const char* path = nullptr;
  const char* field = nullptr;
  parse(arguments, "ys", &path, &field);
  std::unique_ptr<FileBatches> batches;
  without_gil([&] { batches = std::make_unique<FileBatches>(path, field); });
  const io::FrameFile& file = batches->file();
  const Reference capsule(to_capsule(std::move(batches)));
  return Py_BuildValue("OsO", capsule.get(), printable(file.name()).c_str(),
                       file.has_times() ? Py_True : Py_False);
}

PyObject* read_batch(PyObject* arguments) {
  PyObject* capsule = nullptr;
  parse(arguments, "O", &capsule);
  auto* const batches = from_capsule<FileBatches>(capsule);
  without_gil([&] { batches->read(); });
  return PyLong_FromSize_t(batches->frames().size());
}

PyObject* verify_batch(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* file = nullptr;
  RecordForm form;
  parse(arguments, "OOUO!p", &capsule, &file, &form.origin, &PyType_Type, &form.type,
        &form.with_signed_bytes);
  const auto* const batches = from_capsule<FileBatches>(file);
  return verify_all(capsule, batches->frames(), Splitting::into_packets, V2XAUTH_NOW, batches->first_frame(),
                    form);
}

PyObject* new_signer(PyObject* arguments) {
  const char* key = nullptr;
  const char* certificate = nullptr;
  const char* updates = nullptr;
  parse(arguments, "yyy", &key, &certificate, &updates);
  v2xauth_signer* signer = nullptr;
  without_gil([&] { check(v2xauth_signer_new(key, certificate, updates, &signer)); });
  return to_capsule(Handle<v2xauth_signer, v2xauth_signer_free>(signer));
}

PyObject* sign(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* payload = nullptr;
  long long time = 0;
  int has_headers = 0;
  int has_position = 0;
  int attach_certificate = 0;
  long long expiry = 0;
  v2xauth_message message{};
  parse(arguments, "OSILppdddLIps", &capsule, &payload, &message.psid, &time, &has_headers, &has_position,
        &message.latitude, &message.longitude, &message.elevation, &expiry, &message.radius,
        &attach_certificate, &message.content_check);
  message.expiry_time = expiry;
  message.attach_certificate = attach_certificate != 0;
  message.payload = view_of(payload);
  message.has_headers = has_headers != 0;
  message.has_position = has_position != 0;
  auto* const signer = from_capsule<v2xauth_signer>(capsule);
  v2xauth_bytes packet{};
  without_gil([&] { check(v2xauth_sign(signer, &message, time, &packet)); });
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(packet.data),
                                   static_cast<Py_ssize_t>(packet.size));
}

PyObject* framings(PyObject* /*arguments*/) {
  Reference numbers(made(PyDict_New()));
  for (const api::PublicFraming& framing : api::framings) {
    const Reference number(made(PyLong_FromLong(framing.number)));
    if (PyDict_SetItemString(numbers.get(), std::string(framing.name).c_str(), number.get()) != 0)
      throw Raised();
  }
  return numbers.release();
}

/// Returns the number or None, and a warning or an empty text.
PyObject* read_psid(PyObject* arguments) {
  const char* text = nullptr;
  parse(arguments, "s", &text);
  const std::optional<uint64_t> psid = link::parse_psid(text);
  return psid ? Py_BuildValue("Ks", static_cast<unsigned long long>(*psid),
                              link::doubt_about_psid(*psid).c_str())
              : Py_BuildValue("Os", Py_None, "");
}

PyObject* version(PyObject* /*arguments*/) { return PyUnicode_FromString(v2xauth_version()); }

template <PyObject* (*function)(PyObject*)>
PyObject* called(PyObject* /*module*/, PyObject* arguments) {
  try {
    return function(arguments);
  } catch (const Raised&) {
    return nullptr;
  } catch (const io::Interrupted&) {
    return nullptr;  // A signal's handler has raised.
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& error) {
    return PyErr_Format(error_class, "%s", error.what());
  }
}

auto functions = std::to_array<PyMethodDef>({
    {"new_verifier", called<new_verifier>, METH_VARARGS},
    {"trust_directory", called<trust_directory>, METH_VARARGS},
    {"trust_bytes", called<trust_bytes>, METH_VARARGS},
    {"set_clock", called<set_clock>, METH_VARARGS},
    {"verify", called<verify>, METH_VARARGS},
    {"open_file", called<open_file>, METH_VARARGS},
    {"read_batch", called<read_batch>, METH_VARARGS},
    {"verify_batch", called<verify_batch>, METH_VARARGS},
    {"new_signer", called<new_signer>, METH_VARARGS},
    {"sign", called<sign>, METH_VARARGS},
    {"framings", called<framings>, METH_VARARGS},
    {"read_psid", called<read_psid>, METH_VARARGS},
    {"version", called<version>, METH_VARARGS},
    {},
});

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "v2xauth._native", nullptr, -1, functions.data()};

}  // namespace
}  // namespace v2xauth::python

PyMODINIT_FUNC PyInit__native() {
  using namespace v2xauth::python;
  error_class = PyErr_NewExceptionWithDoc(
      "v2xauth.Error", "A job that cannot be done. A bad frame is never one.", nullptr, nullptr);
  Reference native(error_class != nullptr ? PyModule_Create(&definition) : nullptr);
  return native && PyModule_AddObjectRef(native.get(), "Error", error_class) == 0 ? native.release()
                                                                                  : nullptr;
}
