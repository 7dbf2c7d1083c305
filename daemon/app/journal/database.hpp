#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <map>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"

namespace v2xauth::app {

struct DatabaseError : Error {
  DatabaseError(const std::string& text, int sqlite_code) : Error(text), code(sqlite_code) {}
  int code;
};

/// An SQLite file. Every value is bound as a parameter, and every failure is a DatabaseError.
class Database {
 public:
  /// The rows of a statement. It runs as far as next() is called.
  class Rows {
   public:
    Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}

    bool next() { return database_.checked(sqlite3_step(statement_.get())) == SQLITE_ROW; }
    int64_t number(int column) const { return sqlite3_column_int64(statement_.get(), column); }
    /// Takes a blob too.
    std::string text(int column) const {
      const auto* const start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
      return {start, start + sqlite3_column_bytes(statement_.get(), column)};
    }

   private:
    Database& database_;
    Handle<sqlite3_stmt, sqlite3_reset> statement_;
  };

  Database(const std::filesystem::path& path, bool may_create) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(
        path.c_str(), &opened, SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0), nullptr);
    connection_.reset(opened);
    checked(status);
  }

  /// Runs statements that have no parameters.
  void run_script(const char* sql) {
    checked(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
  }

  /// `sql` must be a literal, since its address finds the prepared statement.
  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    auto& statement = statements_[sql];
    if (sqlite3_stmt* prepared = nullptr; !statement) {
      checked(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr));
      statement.reset(prepared);
    }
    [[maybe_unused]] int place = 0;
    (checked(bind(statement.get(), ++place, values)), ...);
    return {*this, statement.get()};
  }

  /// Runs a statement to its first row, and returns that row's first number, or 0.
  template <class... Values>
  int64_t run(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.number(0) : 0;
  }

  bool is_in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

 private:
  static int bind(sqlite3_stmt* to, int place, int64_t number) {
    return sqlite3_bind_int64(to, place, number);
  }
  static int bind(sqlite3_stmt* to, int place, const std::string& text) {
    return sqlite3_bind_text64(to, place, text.c_str(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  static int bind(sqlite3_stmt* to, int place, ByteView blob) {
    return sqlite3_bind_blob64(to, place, blob.data(), blob.size(), SQLITE_TRANSIENT);
  }

  int checked(int status) {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
    throw DatabaseError(sqlite3_errmsg(connection_.get()), status);
  }

  Handle<sqlite3, sqlite3_close_v2> connection_;
  std::map<const char*, Handle<sqlite3_stmt, sqlite3_finalize>> statements_;
};

}  // namespace v2xauth::app
