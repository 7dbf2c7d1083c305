#include "tools/python/native/records.hpp"

#include <cstring>

#include "base/bytes.hpp"
#include "base/time.hpp"

namespace v2xauth::python {
namespace {

constexpr Py_ssize_t field_count = 41;

/// Fills one Record after another, field by field. Most texts equal the one above them in their column, and
/// sharing that object saves both time and memory.
class RecordWriter {
 public:
  Reference write(const v2xauth_record& record, size_t frame, const RecordForm& form) {
    Reference result(made(form.type->tp_alloc(form.type, field_count)));
    row_ = result.get();
    column_ = 0;
    // In the order of the class Record.
    number(static_cast<int64_t>(frame));
    text(record.scheme);
    text(v2xauth_outcome_name(record.outcome));
    text(record.detail);
    share(Py_None);  // Only a daemon gives labels.
    for (const char* value :
         {record.signature, record.signer, record.pseudonym, record.issuer, record.missing_issuer})
      text(value);
    number(record.psid);
    number(record.btp_port);
    hex(record.ssp);
    text(record.ssp_kind);
    text(record.content);
    hex(record.payload);
    hex(form.with_signed_bytes != 0 ? record.signed_bytes : v2xauth_bytes{});
    text(record.proves);
    text(record.region);
    time(record.generation_time);
    time(record.reception_time);
    share(Py_None);  // The same goes for a deadline.
    share(form.origin);
    text(record.sender);
    for (const char* value : {record.clock, record.message, record.cga, record.address,
                              record.link_layer_address, record.target, record.destination})
      text(value);
    list(record.prefixes);
    text(record.nonce);
    share(Py_None);  // Only a daemon has names for senders.
    text(record.link_address);
    flag(record.link_address != nullptr, record.link_address_signed);
    for (const int64_t units : {record.latitude, record.longitude})
      units == V2XAUTH_ABSENT ? share(Py_None) : put(PyFloat_FromDouble(static_cast<double>(units) / 1e7));
    flag(record.latitude != V2XAUTH_ABSENT, record.position_signed);
    number(record.signal_dbm);
    share(Py_None);  // And only a daemon delivers repeats.
    // Without a list it can be in no cycle, and the collector need not visit it again and again.
    if (record.prefixes == nullptr) PyObject_GC_UnTrack(row_);
    return result;
  }

 private:
  void put(PyObject* value) { PyTuple_SET_ITEM(row_, column_++, made(value)); }
  void share(PyObject* value) { put(Py_NewRef(value)); }

  void flag(bool applies, int32_t value) { share(!applies ? Py_None : value != 0 ? Py_True : Py_False); }
  void number(int64_t value) { value == V2XAUTH_ABSENT ? share(Py_None) : put(PyLong_FromLongLong(value)); }

  void text(const char* value) {
    if (value == nullptr) return share(Py_None);
    auto& [above, object] = above_.at(column_);
    if (above == nullptr || std::strcmp(above, value) != 0) {
      object.reset(made(PyUnicode_FromString(value)));
      above = value;
    }
    share(object.get());
  }

  /// Returns the place of the characters.
  char* ascii(size_t length) {
    PyObject* const value = PyUnicode_New(static_cast<Py_ssize_t>(length), 127);
    put(value);
    return static_cast<char*>(PyUnicode_DATA(value));
  }

  void hex(v2xauth_bytes value) {
    value.data == nullptr ? share(Py_None) : write_hex(ascii(2 * value.size), {value.data, value.size});
  }

  void time(int64_t value) {
    value == V2XAUTH_ABSENT ? share(Py_None)
                            : write_iso8601(ascii(iso8601_length), WallTime(Microseconds(value)));
  }

  void list(const char* const* values) {
    if (values == nullptr) return share(Py_None);
    PyObject* const items = PyList_New(0);
    put(items);
    for (; *values != nullptr; ++values) {
      if (PyList_Append(items, Reference(made(PyUnicode_FromString(*values))).get()) != 0) throw Raised();
    }
  }

  PyObject* row_ = nullptr;
  Py_ssize_t column_ = 0;
  std::array<std::pair<const char*, Reference>, field_count> above_{};
};

}  // namespace

void append_records(PyObject* list, const v2xauth_records* records, size_t first_frame,
                    const RecordForm& form) {
  RecordWriter writer;
  for (size_t i = 0; const v2xauth_record* record = v2xauth_records_at(records, i); ++i) {
    if (PyList_Append(list, writer.write(*record, first_frame + record->frame_index, form).get()) != 0)
      throw Raised();
  }
}

}  // namespace v2xauth::python
