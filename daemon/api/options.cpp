#include "api/boundary.hpp"

using namespace v2xauth;
using api::required;
using verifier::Settings;

namespace {

constexpr int64_t a_year = Microseconds(std::chrono::days(366)).count();

template <class Change>
v2xauth_error* change(v2xauth_options* options, const Change& apply) {
  return api::guarded([&] { apply(required(options, "options")->settings); });
}

template <class Number>
Number within(Number value, std::type_identity_t<Number> least, std::type_identity_t<Number> most,
              std::string_view name) {
  if (value < least || value > most)
    throw Error(fmt::format("{} must be from {} to {}, and is {}", name, least, most, value));
  return value;
}

}  // namespace

v2xauth_error* v2xauth_options_new(v2xauth_options** options) {
  return api::guarded([&] {
    v2xauth_options*& result = api::cleared(options);
    result = std::make_unique<v2xauth_options>().release();
  });
}

void v2xauth_options_free(v2xauth_options* options) { delete options; }

v2xauth_error* v2xauth_options_add_country(v2xauth_options* options, const char* name) {
  return change(options, [&](Settings& settings) {
    settings.policy.site.countries.push_back(link::region_named(required(name, "the country")));
  });
}

v2xauth_error* v2xauth_options_set_position(v2xauth_options* options, double latitude, double longitude) {
  return change(options, [&](Settings& settings) {
    settings.policy.site.position = api::checked_position(latitude, longitude);
  });
}

v2xauth_error* v2xauth_options_add_key(v2xauth_options* options, const char* file, const uint32_t* psids,
                                       size_t count) {
  return change(options, [&](Settings& settings) {
    required(file, "the key file");
    if (count == 0) throw Error(fmt::format("say which PSIDs {} may speak for", file));
    within(settings.keys.size() + 1, 1, limits::keys, "the number of keys");
    settings.keys.push_back({.file = file, .psids = {required(psids, "psids"), psids + count}});
  });
}

v2xauth_error* v2xauth_options_set_update_psid(v2xauth_options* options, const char* file, uint32_t psid) {
  return change(options, [&](Settings& settings) {
    const std::filesystem::path path = required(file, "the key file");
    const auto key = std::ranges::find(settings.keys, path, &keyed::KeySetting::file);
    if (key == settings.keys.end()) throw Error(fmt::format("{} is not among the keys", file));
    key->update_psid = psid;
  });
}

v2xauth_error* v2xauth_options_set_clock_offset(v2xauth_options* options, int64_t microseconds) {
  return change(options, [&](Settings& settings) {
    settings.clock_offsets[""] =
        Microseconds(within(microseconds, -a_year, a_year, "the clock offset in microseconds"));
  });
}

v2xauth_error* v2xauth_options_set_freshness(v2xauth_options* options, uint32_t psid, int64_t max_age,
                                             int64_t max_ahead) {
  return change(options, [&](Settings& settings) {
    settings.policy.freshness.by_psid[psid] = {
        .max_age = Microseconds(within(max_age, 0, a_year, "max_age in microseconds")),
        .max_ahead = Microseconds(within(max_ahead, 0, a_year, "max_ahead in microseconds")),
        .is_binding = true};
  });
}

v2xauth_error* v2xauth_options_set_content_check(v2xauth_options* options, uint32_t psid, const char* depth) {
  return change(options, [&](Settings& settings) {
    settings.policy.content_checks[psid] = api::checked_depth(required(depth, "the depth"));
  });
}

v2xauth_error* v2xauth_options_set_send(v2xauth_options* options, bool is_on) {
  return change(options, [&](Settings& settings) { settings.takes_neighbor_discovery[""] = is_on; });
}

v2xauth_error* v2xauth_options_set_threads(v2xauth_options* options, size_t threads) {
  return change(options, [&](Settings& settings) {
    settings.threads = within(threads, 0, limits::threads, "threads");
  });
}

v2xauth_error* v2xauth_options_set_memory(v2xauth_options* options, const char* name, size_t value) {
  return change(options, [&](Settings& settings) {
    const std::string_view key = required(name, "the name");
    bool is_known = false;
    const auto set = [&]<class Values, class Field>(std::string_view row, const Values& values, Takes,
                                                    Field& field) {
      if (row != fmt::format("memory.{}", key) || key == "queue_frames") return;
      is_known = true;
      if constexpr (std::is_same_v<Values, value::Count>)
        field = within(value, values.least, values.most, key);
      if constexpr (std::is_same_v<Field, bool>) field = within(value, 0, 1, key) != 0;
    };
    Settings::for_each(set, settings);
    if (!is_known)
      throw Error(
          fmt::format("\"{}\" is not a memory setting: give certificates, signer_tables_mib, huge_pages, "
                      "duplicate_entries or duplicate_entries_per_signer",
                      key));
  });
}
