#include "app/config/config_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <sstream>

#include "app/config/toml_file.hpp"
#include "base/limits.hpp"
#include "io/addresses.hpp"

namespace v2xauth::app {
namespace {

// Each reader returns the value, or throws an Error that says what the value should have been.

Microseconds read_milliseconds(const toml::node& node, double least, double most) {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (value && *value >= least && *value <= most) return from_milliseconds(*value);
  throw Error(fmt::format("must be a number of milliseconds from {} to {}", least, most));
}

WallTime read_time(const toml::node& node) {
  std::ostringstream text;
  if (node.is_date()) text << node.as_date()->get();
  if (node.is_date_time()) text << node.as_date_time()->get();
  if (const auto time = from_iso8601(node.is_string() ? read_text(node) : text.str())) return *time;
  throw Error("must be a time such as 2024-07-30T10:46:17Z");
}

scheme::ContentCheck read_depth(const toml::node& node) {
  static constexpr auto names = std::to_array<std::string_view>({"off", "type", "ssp"});
  return scheme::named<scheme::ContentCheck>(read_choice(node, names)).value_or(scheme::ContentCheck::none);
}

scheme::Labels read_labels(const toml::node& node) {
  std::array<std::string_view, scheme::Labels::possible.size()> names;
  std::ranges::transform(scheme::Labels::possible, names.begin(),
                         [](Outcome label) { return name_of(label); });
  scheme::Labels labels;
  for_each_item(node, [&](const toml::node& item) {
    labels.add(outcome_with(&OutcomeFacts::name, read_choice(item, names)).value());
  });
  return labels;
}

// The readers for the rows of for_each_setting().

using Node = TomlFile::Node;
using value::Any;

void read_value(Node node, Any /*any*/, bool& field) { field = read_flag(node); }
void read_value(Node node, Any /*any*/, std::vector<uint64_t>& psids) { psids = read_psids(node); }
void read_value(Node node, Any /*any*/, std::optional<WallTime>& time) { time = read_time(node); }
void read_value(Node node, value::Count range, size_t& field) {
  field = read_count(node, range.least, range.most);
}
void read_value(Node node, value::Choice choice, std::string& field) {
  field = read_choice(node, choice.names);
}

void read_value(Node node, value::Milliseconds range, Microseconds& field) {
  field = read_milliseconds(node, range.least, range.most);
}

void read_value(Node node, value::Milliseconds range, scheme::FreshnessWindow& window) {
  window.max_age = window.max_ahead = read_milliseconds(node, range.least, range.most);
}

void read_value(Node node, Any /*any*/, double& share) {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!value || !(*value >= 0 && *value <= 1))
    throw Error("must be a number from 0 to 1, such as 0.25 for a quarter");
  share = *value;
}

void read_value(Node node, Any /*any*/, std::optional<link::Position>& position) {
  const toml::array* pair = node.as_array();
  const auto degrees = [&](size_t i) {
    return pair != nullptr && pair->size() == 2 ? (*pair)[i].value<double>().value_or(HUGE_VAL) : HUGE_VAL;
  };
  position = link::position_in_degrees(degrees(0), degrees(1));
  if (!position) throw Error("must be a latitude and a longitude in degrees, such as [48.75, 11.43]");
}

void read_value(Node node, Any /*any*/, std::vector<link::NamedRegion>& countries) {
  for_each_item(node, [&](Node item) {
    countries.push_back(
        link::region_named(item.is_string() ? read_text(item) : std::to_string(read_count(item, 1, 999))));
  });
}

void read_value(Node node, Any /*any*/, std::optional<JudgingClock>& clock) {
  clock = node.is_date_time() ? JudgingClock{JudgingClock::Kind::fixed, read_time(node)}
                              : parse_clock(read_text(node));
}

void read_value(Node node, value::Choice choice, std::vector<crypto::HashAlgorithm>& hashes) {
  hashes.clear();
  for_each_item(node, [&](Node item) {
    const crypto::HashAlgorithm hash = crypto::hash_algorithm_named(read_choice(item, choice.names));
    if (std::ranges::count(hashes, hash) == 0) hashes.push_back(hash);
  });
  if (hashes.empty()) throw Error("must name at least one hash");
}

void read_value(Node node, const io::InputKind& kind, std::vector<std::string>& addresses) {
  for_each_item(node, [&](Node item) {
    kind.check(read_text(item));
    addresses.push_back(read_text(item));
  });
}

class ConfigReader : TomlFile {
 public:
  using TomlFile::TomlFile;

  Config read(std::vector<std::string>& mistakes) {
    try {
      read_all(top_level());
    } catch (const ConfigErrors& errors) {
      mistakes.insert(mistakes.end(), errors.mistakes().begin(), errors.mistakes().end());
    }
    return config_;
  }

 private:
  /// Records where `value` stands in the file, for mistakes that show only when it is used.
  std::string placed(std::string value, Node node, std::string_view key) {
    config_.places.add(value, fmt::format("{}{}: ", place_of(node.source()), key));
    return value;
  }

  template <class Values, class Field>
  void read_setting(Node node, std::string_view /*name*/, const Values& values, Field& field) {
    read_value(node, values, field);
  }

  template <class Field>
  void read_setting(Node node, std::string_view name, const value::Text& form, Field& field) {
    const bool is_path = form.kind == value::Text::path || form.kind == value::Text::socket_path;
    std::string text = is_path ? read_path(node).string() : read_text(node);
    if (form.kind == value::Text::socket_path) io::unix_address(text);
    if (form.kind == value::Text::metrics_address) text = checked_metrics_address(text);
    if (form.kind == value::Text::web_address) text = checked_web_address(text);
    if (form.kind == value::Text::list_series) text = checked_list_series(text);
    field = form.keeps_place ? placed(text, node, name) : text;
  }

  void read_setting(Node node, std::string_view name, const value::Text& form,
                    std::vector<std::string>& field) {
    for_each_item(node, [&](Node item) { read_setting(item, name, form, field.emplace_back()); });
  }

  Keys top_level() {
    std::map<std::string, Keys> sections;
    const auto add = [&](const std::string& name, const auto& values, Takes /*takes*/, auto& field) {
      const size_t dot = name.find('.');
      sections[name.substr(0, dot)][name.substr(dot + 1)] = [this, name, values, &field](Node node) {
        this->read_setting(node, name, values, field);
      };
    };
    for_each_setting(add, config_);
    // Keys are read in alphabetical order, so cpu_share is known by now.
    sections["verify"]["gpu_share"] = [this, read = sections["verify"]["gpu_share"]](Node node) {
      read(node);
      if (config_.cpu_share + config_.gpu_share < 1 - 1e-9)
        throw Error("cpu_share and gpu_share must add up to 1 or more, or some work would be nobody's");
    };
    Keys keys = {version_key(config_version),
                 {"forward", [this](Node n) { read_forwards(n); }},
                 {"freshness", [this](Node n) { read_freshness(n); }},
                 {"opt_in", [this](Node n) { read_opt_ins(n); }},
                 {"sender", [this](Node n) { read_senders(n); }},
                 {"service", [this](Node n) { read_services(n); }},
                 {"source", [this](Node n) { read_sources(n); }},
                 {"key", [this](Node n) { read_keys(n); }},
                 {"signer", [this](Node n) { read_signers(n); }}};
    for (const auto& entry : sections) {
      keys[entry.first] = [this, name = entry.first, read = section(entry.first, entry.second)](Node node) {
        read(node);
        for (const std::string& conflict : config_.conflicts_in(name)) note(node.source(), conflict);
      };
    }
    return keys;
  }

  void read_freshness(Node node) {
    for (Node entry : entries_of(node, "freshness")) {
      std::optional<uint64_t> psid;
      std::optional<Microseconds> max_age;
      std::optional<Microseconds> max_ahead;
      read_entry(entry, "freshness", {"psid"},
                 {{"psid", [&](Node n) { psid = read_psid(n); }},
                  {"max_age_ms", [&](Node n) { max_age = read_milliseconds(n, 0, a_year_ms); }},
                  {"max_ahead_ms", [&](Node n) { max_ahead = read_milliseconds(n, 0, a_year_ms); }}});
      if (!psid) continue;
      if (config_.policy.freshness.by_psid.contains(*psid)) {
        note(entry.source(), fmt::format("freshness: PSID {} is set twice", *psid));
      }
      const scheme::FreshnessWindow standard = scheme::FreshnessPolicy().window({psid});
      config_.policy.freshness.by_psid.emplace(
          *psid, scheme::FreshnessWindow{max_age.value_or(standard.max_age),
                                         max_ahead.value_or(standard.max_ahead), max_age.has_value()});
    }
  }

  void read_services(Node node) {
    for (Node entry : entries_of(node, "service")) {
      std::optional<uint64_t> psid;
      scheme::ContentCheck most = scheme::ContentCheck::ssp;
      const auto read_bits = [&](Node bits) {
        std::vector<std::string> names;
        for_each_item(bits, [&](Node item) { names.push_back(read_text(item)); });
        // Keys are read in alphabetical order, so the PSID is known by now.
        config_.set_ssp_bits(psid.value_or(0), std::move(names));
      };
      read_entry(entry, "service", {"psid"},
                 {{"psid", [&](Node n) { psid = read_psid(n); }},
                  {"content", [&](Node n) { most = read_depth(n); }},
                  {"ssp_bits", read_bits}});
      if (psid && !config_.policy.content_checks.emplace(*psid, most).second)
        note(entry.source(), fmt::format("service: PSID {} is set twice", *psid));
    }
  }

  void read_opt_ins(Node node) {
    bool has_other = false;
    for (Node entry : entries_of(node, "opt_in")) {
      std::vector<std::optional<uint64_t>> psids;
      scheme::Labels labels;
      const auto add_psid = [&](Node item) {
        const bool is_other = item.is_string() && lower_case(read_text(item)) == "other";
        psids.push_back(is_other ? std::nullopt : std::optional(read_psid(item)));
      };
      read_entry(entry, "opt_in", {"psid", "deliver"},
                 {{"psid", [&](Node n) { for_each_item(n, add_psid); }},
                  {"deliver", [&](Node n) { labels = read_labels(n); }}});
      for (const std::optional<uint64_t>& psid : psids) {
        if (psid ? config_.policy.opt_ins.by_psid.contains(*psid) : std::exchange(has_other, true)) {
          note(entry.source(),
               fmt::format("opt_in: PSID {} is set twice", psid ? std::to_string(*psid) : "other"));
        }
        (psid ? config_.policy.opt_ins.by_psid[*psid] : config_.policy.opt_ins.otherwise) = labels;
      }
    }
  }

  void read_sources(Node node) {
    std::set<std::string> names;
    for (Node entry : entries_of(node, "source")) {
      std::optional<std::string> name;
      std::optional<Microseconds> offset;
      std::optional<bool> send;
      read_entry(
          entry, "source", {"name"},
          {{"name", [&](Node n) { name = read_text(n); }},
           {"send", [&](Node n) { send = read_flag(n); }},
           {"clock_offset_ms", [&](Node n) { offset = read_milliseconds(n, -a_year_ms, a_year_ms); }}});
      if (!name) continue;
      if (!names.insert(*name).second)
        note(entry.source(), fmt::format("source: \"{}\" is set twice", *name));
      if (offset) config_.clock_offsets[*name] = *offset;
      if (send) config_.takes_neighbor_discovery[*name] = *send;
    }
  }

  void read_forwards(Node node) {
    if (entries_of(node, "forward").size() > limits::forwards)
      throw Error(fmt::format("there may be at most {} entries", limits::forwards));
    for (Node entry : entries_of(node, "forward")) {
      io::ForwardSetting& forward = config_.forwards.emplace_back();
      io::Filter& filter = forward.filter;
      const auto each_text = [](Node list, const auto& take) {
        if (list.is_array() && list.as_array()->empty())
          throw Error("must list at least one, or be left out");
        for_each_item(list, [&](Node item) { take(item, read_text(item)); });
      };
      const auto read_form = [&](Node n) {
        const auto& names = io::ForwardSetting::form_names;
        forward.form = static_cast<io::ForwardSetting::Form>(std::ranges::find(names, read_choice(n, names)) -
                                                             names.begin());
      };
      read_entry(
          entry, "forward", {"address"},
          {{"address", [&](Node n) { io::udp_address(forward.address = read_text(n)); }},
           {"psids", [&](Node n) { std::ranges::sort(filter.psids = read_some_psids(n)); }},
           {"senders",
            [&](Node n) {
              each_text(n, [&](Node item, const std::string& text) {
                filter.add_sender(placed(text, item, "forward.senders"));
              });
            }},
           {"types",
            [&](Node n) { each_text(n, [&](Node, const std::string& text) { filter.add_type(text); }); }},
           {"ssp", [&](Node n) { filter.set_ssp(read_text(n)); }},
           {"copies", [&](Node n) { filter.copies = read_flag(n); }},
           {"keep_sender_address", [&](Node n) { forward.keeps_sender_address = read_flag(n); }},
           {"form", read_form}});
    }
  }

  void read_senders(Node node) {
    if (entries_of(node, "sender").size() > limits::senders)
      throw Error(fmt::format("there may be at most {} entries", limits::senders));
    std::set<std::string> names;
    for (Node entry : entries_of(node, "sender")) {
      std::optional<IpAddress> address;
      pipeline::SenderSetting sender;
      const auto read_address = [&](Node n) {
        address = IpAddress::parse(read_text(n));
        if (!address) throw Error("must be an IP address without a port, such as 192.0.2.17");
      };
      const auto read_own_name = [&](Node n) {
        sender.name = read_name(n);
        if (!names.insert(sender.name).second)
          throw Error(fmt::format("\"{}\" is the name of another sender", sender.name));
      };
      read_entry(entry, "sender", {"address"},
                 {{"address", read_address},
                  {"name", read_own_name},
                  {"position", [&](Node n) { read_value(n, Any{}, sender.site.emplace().position); }},
                  {"format", [&](Node n) { sender.framing = link::framing_named(read_text(n)); }},
                  {"clock_offset_ms",
                   [&](Node n) { sender.clock_offset = read_milliseconds(n, -a_year_ms, a_year_ms); }}});
      if (address && !config_.senders.emplace(*address, sender).second)
        note(entry.source(), fmt::format("sender: {} is set twice", address->text()));
    }
  }

  void read_keys(Node node) {
    if (entries_of(node, "key").size() > limits::keys)
      throw Error(fmt::format("there may be at most {} keys", limits::keys));
    for (Node entry : entries_of(node, "key")) {
      keyed::KeySetting& key = config_.keys.emplace_back();
      read_entry(entry, "key", {"file", "psids"},
                 {{"file", [&](Node n) { key.file = placed(read_path(n), n, "key.file"); }},
                  {"psids", [&](Node n) { key.psids = read_some_psids(n); }},
                  {"update_psid", [&](Node n) { key.update_psid = read_psid(n); }},
                  {"update_file", [&](Node n) { key.update_file = read_path(n); }}});
    }
  }

  void read_signers(Node node) {
    if (entries_of(node, "signer").size() > limits::keys)
      throw Error(fmt::format("there may be at most {} signers", limits::keys));
    // By station and PSID: whether all entries so far have certificates, which alone can form a pool.
    std::map<std::pair<std::string, uint64_t>, bool> taken;
    for (Node entry : entries_of(node, "signer")) {
      SignerSetting& signer = config_.signers.emplace_back();
      size_t keys = 0;
      const auto read_uri = [&](Node n) {
        ++keys;
        const std::string uri = read_text(n);
        if (!scheme::SignerFiles{uri}.names_token()) throw Error("must start with pkcs11:");
        signer.files.key = placed(uri, n, "signer.uri");
      };
      const auto read_key = [&](Node n, bool is_directory) {
        ++keys;
        signer.files.key = placed(read_path(n), n, is_directory ? "signer.directory" : "signer.file");
        signer.is_directory = is_directory;
      };
      read_entry(entry, "signer", {"psids"},
                 {{"file", [&](Node n) { read_key(n, false); }},
                  {"directory", [&](Node n) { read_key(n, true); }},
                  {"uri", read_uri},
                  {"name", [&](Node n) { signer.name = read_name(n); }},
                  {"certificate", [&](Node n) { signer.files.certificate = read_path(n); }},
                  {"update_file", [&](Node n) { signer.files.updates = read_path(n); }},
                  {"psids", [&](Node n) { signer.psids = read_some_psids(n); }}});
      if (keys != 1)
        note(entry.source(), keys == 0 ? "signer has no file, directory or uri"
                                       : "signer: give only one of file, directory and uri");
      const bool has_certificate = signer.is_directory || !signer.files.certificate.empty();
      for (const uint64_t psid : signer.psids) {
        const auto [earlier, is_first] = taken.try_emplace({signer.name, psid}, has_certificate);
        if (!is_first && !(earlier->second && has_certificate))
          note(entry.source(), fmt::format("signer: PSID {} is set twice", psid));
      }
    }
  }

  static std::string read_name(Node node) {
    constexpr size_t longest_name = 64;
    std::string name(trimmed(read_text(node)));
    if (!name.empty() && name.size() <= longest_name && printable(name) == name && !IpAddress::parse(name))
      return name;
    throw Error(fmt::format("must be 1 to {} bytes of plain text, and no IP address", longest_name));
  }

  Config config_;
};

}  // namespace

Config read_config_file(const std::filesystem::path& path, std::vector<std::string>& mistakes) {
  return ConfigReader(path).read(mistakes);
}

}  // namespace v2xauth::app
