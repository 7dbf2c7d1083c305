#include "tools/cli/cga/cga_search.hpp"

#include "crypto/search/search.hpp"
#include "gpu/keyed/devices.hpp"
#include "io/log.hpp"
#include "verifier/backends.hpp"

namespace v2xauth::cli {

crypto::search::Searchers open_device_searchers(const std::string& backend,
                                                const crypto::search::Puzzle& puzzle) {
  crypto::search::Searchers searchers;
  verifier::use_devices(backend, io::log::write, [&](std::unique_ptr<gpu::Device> device) {
    auto searcher = gpu::make_device_searcher(std::move(device));
    check_searcher(*searcher, puzzle);
    searchers.push_back(std::move(searcher));
  });
  return searchers;
}

crypto::search::Searchers open_searchers(const std::string& backend, size_t threads,
                                         const crypto::search::Puzzle& puzzle) {
  crypto::search::Searchers searchers = open_device_searchers(backend, puzzle);
  if (threads == 0 && (backend == "auto" || searchers.empty())) threads = verifier::core_count();
  for (size_t i = 0; i < threads; ++i)
    searchers.push_back(backend == "openssl" ? crypto::search::make_openssl_searcher()
                                             : make_fastest_cpu_searcher(puzzle));
  return searchers;
}

}  // namespace v2xauth::cli
