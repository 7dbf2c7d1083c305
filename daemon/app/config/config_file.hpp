#pragma once

#include "app/config/config.hpp"
#include "base/error.hpp"

namespace v2xauth::app {

constexpr int config_version = 1;

/// Every mistake in a configuration file, each as "FILE, line N: ...".
class ConfigErrors : public Error {
 public:
  explicit ConfigErrors(std::vector<std::string> mistakes)
      : Error(mistakes.at(0)), mistakes_(std::move(mistakes)) {}
  const std::vector<std::string>& mistakes() const { return mistakes_; }

 private:
  std::vector<std::string> mistakes_;
};

/// Relative paths in the file start from its own directory. Mistakes are added to the list, and what is
/// beside them is still read. Throws Error if the file cannot be.
Config read_config_file(const std::filesystem::path& path, std::vector<std::string>& mistakes);

}  // namespace v2xauth::app
