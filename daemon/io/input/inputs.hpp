#pragma once

#include <future>
#include <set>

#include "io/input/input_kinds.hpp"
#include "io/input/source.hpp"

namespace v2xauth::io {

/// The daemon's live inputs. When the set changes, the inputs that stay are not touched.
class Inputs {
 public:
  /// The constructor sets `context.links` itself.
  explicit Inputs(SourceContext context);

  /// Does all that can fail or block, and throws Error. Another thread may call it, but not during apply().
  InputPlan prepare(const InputAddresses& addresses) const;
  /// The first call throws Error if a source cannot be opened. Later calls only log that.
  void apply(InputPlan plan);
  /// Passes the frames that the kernel holds to the pipeline, and stops reading. Safe during prepare().
  void close() { close_all_but({}); }

  /// Whether any source has left frames waiting since the last call.
  bool take_backlog() {
    return std::ranges::count_if(sources_, [](const auto& entry) { return entry.second->take_backlog(); }) >
           0;
  }
  void refresh();
  bool need_refresh() const {
    return std::ranges::any_of(sources_, [](const auto& entry) { return entry.second->needs_refresh(); });
  }
  const std::map<std::string, std::unique_ptr<Source>>& by_name() const { return sources_; }

 private:
  void close_all_but(const InputPlan& staying);

  SourceContext context_;
  InputPlan plan_;
  /// Removed inputs keep their counters, so they still count against limits::sources.
  std::set<std::string> ever_named_;
  std::optional<LinkWatch> links_;
  std::map<std::string, std::unique_ptr<Source>> sources_;
  std::future<void> freeing_;
};

}  // namespace v2xauth::io
