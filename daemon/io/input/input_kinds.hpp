#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace v2xauth::io {

struct InputPlan;

/// A kind of live input. Its setting under [input], its flag and its handling in a reload all come from here.
struct InputKind {
  std::string setting;
  std::string flag;
  std::string value_name;
  std::string help;
  /// An input's name in records and statistics is this prefix followed by its address.
  std::string prefix;
  /// Throws an Error that says what is wrong with an address.
  void (*check)(const std::string& address);
  /// Adds the inputs to `plan`, doing all that can fail or block. Runs on any thread, and throws Error.
  void (*prepare)(const std::vector<std::string>& addresses, const InputPlan& in_force, InputPlan& plan);
};

std::span<const InputKind> input_kinds();

/// The configured addresses, by InputKind::setting.
using InputAddresses = std::map<std::string, std::vector<std::string>>;

/// Returns an empty list for each kind.
InputAddresses no_inputs();
std::vector<std::string> names_of(const InputAddresses& inputs);

}  // namespace v2xauth::io
