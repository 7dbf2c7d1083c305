#pragma once

#include <future>
#include <set>

#include "io/input/input_kinds.hpp"
#include "io/input/source.hpp"

namespace v2xauth::io {

/// The daemon's live sources. When the set changes, those that stay are not touched.
class Inputs {
 public:
  /// The context's `links` is filled in here.
  explicit Inputs(SourceContext context);

  /// Does what can fail or wait, and throws Error. Another thread may call it, though not during apply().
  InputPlan prepare(const InputAddresses& addresses) const;
  /// The first time, it throws Error if a source cannot be opened.
  void apply(InputPlan plan);
  /// Hands the pipeline what the kernel holds, and stops reading. It may be called during prepare().
  void close() { close_all_but({}); }

  void refresh();
  const std::map<std::string, std::unique_ptr<Source>>& by_name() const { return sources_; }

 private:
  void close_all_but(const InputPlan& staying);

  SourceContext context_;
  InputPlan plan_;
  /// Inputs that have gone keep their counters, so they count against the limit.
  std::set<std::string> ever_named_;
  std::optional<LinkWatch> links_;
  std::map<std::string, std::unique_ptr<Source>> sources_;
  std::future<void> freeing_;
};

}  // namespace v2xauth::io
