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

/// Relative paths start from the file's directory. Mistakes are added to `mistakes`, and the other settings
/// are still read. Throws Error if the file cannot be read.
Config read_config_file(const std::filesystem::path& path, std::vector<std::string>& mistakes);

}  // namespace v2xauth::app
