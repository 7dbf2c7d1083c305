#include "tools/cli/common/flag_values.hpp"

#include "app/config/toml_file.hpp"

namespace v2xauth::cli {
namespace {

using app::TomlFile;
using keyed::Schema;
using Node = TomlFile::Node;

constexpr int schema_version = 1;

int64_t read_whole_number(Node node) {
  if (!node.is_integer()) throw Error("must be a whole number");
  return node.as_integer()->get();
}

std::string read_value(Node node) {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  if (!node.is_string()) throw Error("each must be a whole number, or text in quotes");
  return app::read_text(node);
}

Schema::Component read_component(TomlFile& file, Node entry) {
  Schema::Component component;
  std::optional<int64_t> from;
  std::optional<int64_t> to;
  const auto add_value = [&](Node item) { component.values.push_back(read_value(item)); };
  const toml::table& table = *entry.as_table();
  file.read_entry(entry, "component", {"name"},
                  {{"name", [&](Node n) { component.name = app::read_text(n); }},
                   {"values", [&](Node n) { app::for_each_item(n, add_value); }},
                   {"from", [&](Node n) { from = read_whole_number(n); }},
                   {"to", [&](Node n) { to = read_whole_number(n); }}});
  if (table.contains("from") != table.contains("to") || table.contains("from") == table.contains("values"))
    file.note(entry.source(), "component: give either values, or from and to");
  if (!from || !to) return component;
  const uint64_t steps = static_cast<uint64_t>(*to) - static_cast<uint64_t>(*from);
  if (*to < *from || steps >= Schema::most_values) {
    file.note(entry.source(),
              fmt::format("component: from and to must span 1 to {} values", Schema::most_values));
    return component;
  }
  for (int64_t step = 0; step <= static_cast<int64_t>(steps); ++step)
    component.values.push_back(std::to_string(*from + step));
  return component;
}

}  // namespace

Schema read_schema_file(const std::filesystem::path& path) {
  TomlFile file(path);
  std::vector<uint64_t> psids;
  std::vector<Schema::Component> components;
  const auto read_components = [&](Node node) {
    for (Node entry : app::entries_of(node, "component")) components.push_back(read_component(file, entry));
  };
  file.read_all({TomlFile::version_key(schema_version),
                 {"psids", [&](Node n) { psids = app::read_some_psids(n); }},
                 {"component", read_components}});
  try {
    return {std::move(psids), std::move(components)};
  } catch (const Error& error) {
    throw Error(path.string() + ": " + error.what());
  }
}

}  // namespace v2xauth::cli
