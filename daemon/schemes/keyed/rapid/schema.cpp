#include "schemes/keyed/rapid/schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/reader.hpp"
#include "base/text.hpp"
#include "link/writer.hpp"

namespace v2xauth::keyed {
namespace {

size_t width_of(const Schema::Component& component) { return component.values.size() <= 256 ? 1 : 2; }

bool is_plain(std::string_view text, char forbidden) {
  return !text.empty() && text.size() <= Schema::longest_value && text == trimmed(text) &&
         text.find(forbidden) == std::string_view::npos && printable(text) == text;
}

void check_component(const Schema::Component& component) {
  if (!is_plain(component.name, ' '))
    throw Error(fmt::format("the component name \"{}\" must be one word", component.name));
  if (component.values.empty() || component.values.size() > Schema::most_values)
    throw Error(fmt::format("{} must have from 1 to {} values", component.name, Schema::most_values));
  std::set<std::string_view> seen;
  for (const std::string& value : component.values) {
    if (!is_plain(value, ',')) {
      throw Error(fmt::format(
          "the value \"{}\" of {} must be 1 to {} bytes of text, with no comma, and no space at either end",
          value, component.name, Schema::longest_value));
    }
    if (!seen.insert(value).second)
      throw Error(fmt::format("{} has the value \"{}\" twice", component.name, value));
  }
}

std::string some_of(const std::vector<std::string>& values) {
  constexpr size_t shown = 8;
  if (values.size() <= shown) return fmt::format("{}", fmt::join(values, ", "));
  return fmt::format("{}, {}, ... {}", values[0], values[1], values.back());
}

}  // namespace

Schema::Schema(std::vector<uint64_t> psids, std::vector<Component> components)
    : psids_(std::move(psids)), components_(std::move(components)) {
  if (psids_.empty() || psids_.size() > most_psids ||
      std::set(psids_.begin(), psids_.end()).size() < psids_.size())
    throw Error(fmt::format("a schema must have from 1 to {} different PSIDs", most_psids));
  if (components_.empty() || components_.size() > most_components)
    throw Error(fmt::format("a schema must have from 1 to {} components", most_components));
  size_t values = 0;
  for (const Component& component : components_) {
    check_component(component);
    if (std::ranges::count(components_, component.name, &Component::name) > 1)
      throw Error("two components are called " + component.name);
    values += component.values.size();
  }
  if (values > most_values_in_all)
    throw Error(
        fmt::format("a schema may have {} values in all, and this has {}", most_values_in_all, values));
}

size_t Schema::payload_bytes() const {
  size_t bytes = 0;
  for (const Component& component : components_) bytes += width_of(component);
  return bytes;
}

Bytes Schema::payload_of(std::string_view text) const {
  const std::vector<std::string_view> given = split(text, ',');
  if (given.size() != components_.size()) {
    std::vector<std::string_view> names(components_.size());
    std::ranges::transform(components_, names.begin(), &Component::name);
    throw Error(fmt::format("the message has {}, but the key's schema wants {}",
                            counted(given.size(), "value"), fmt::join(names, ",")));
  }
  link::Writer payload;
  for (size_t i = 0; i < given.size(); ++i) {
    const Component& component = components_[i];
    const auto value = std::ranges::find(component.values, given[i]);
    if (value == component.values.end()) {
      throw Error(fmt::format("\"{}\" is outside the key's schema: {} can be {}",
                              given[i].substr(0, longest_value), component.name, some_of(component.values)));
    }
    payload.number(static_cast<uint64_t>(value - component.values.begin()), width_of(component));
  }
  return payload.bytes();
}

std::optional<Schema::Places> Schema::places_in(ByteView payload) const {
  Reader in(payload);
  Places places{};
  for (size_t i = 0; i < components_.size(); ++i) {
    places[i] = static_cast<uint16_t>(big_endian(in.take(width_of(components_[i]))));
    if (places[i] >= components_[i].values.size()) return std::nullopt;
  }
  return in.ok() && in.rest().empty() ? std::optional(places) : std::nullopt;
}

void Schema::write_text(const Places& places, std::string& text) const {
  text.clear();
  for (size_t i = 0; i < components_.size(); ++i)
    text.append(i > 0 ? "," : "").append(components_[i].values[places[i]]);
}

}  // namespace v2xauth::keyed
