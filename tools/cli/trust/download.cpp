#include "tools/cli/trust/download.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "schemes/dot2/trust/lists/directory.hpp"

namespace v2xauth::cli {
namespace {

class Url {
 public:
  explicit Url(const std::string& text) { curl_url_set(url_.get(), CURLUPART_URL, text.c_str(), 0); }

  void remove(CURLUPart which) { curl_url_set(url_.get(), which, nullptr, 0); }
  /// Empty if the part is absent, or the URL cannot be read.
  std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(url_.get(), which, &text, flags);
    const Handle<char, curl_free> owned(text);
    return text != nullptr ? text : "";
  }
  std::string port() const { return part(CURLUPART_PORT, CURLU_DEFAULT_PORT); }

 private:
  Handle<CURLU, curl_url_cleanup> url_{curl_url()};
};

/// A step from HTTP to HTTPS on the usual ports counts as the same server.
bool is_same_server(const Url& from, const Url& to) {
  return strcasecmp(from.part(CURLUPART_HOST).c_str(), to.part(CURLUPART_HOST).c_str()) == 0 &&
         (from.port() == to.port() || (from.port() == "80" && to.port() == "443"));
}

struct Reply {
  size_t most_bytes;
  Bytes body;
  long status = 0;
  std::string redirect;
  std::string problem;
};

size_t receive_body(char* data, size_t /*size_of_char*/, size_t count, void* to) {
  Reply& reply = *static_cast<Reply*>(to);
  if (reply.body.size() + count > reply.most_bytes) return 0;
  append(reply.body, as_bytes({data, count}));
  return count;
}

Reply request(const std::string& url, size_t most_bytes, SteadyTime deadline) {
  static const CURLcode start_up = curl_global_init(CURL_GLOBAL_DEFAULT);
  const Handle<CURL, curl_easy_cleanup> curl(start_up == CURLE_OK ? curl_easy_init() : nullptr);
  if (!curl) throw Error("cannot start libcurl");
  Reply reply{most_bytes};
  std::array<char, CURL_ERROR_SIZE> error{};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_now());
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  const CURLcode limited = curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
#else  // Ubuntu 22.04, and so JetPack 6.
  const CURLcode limited =
      curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS, long{CURLPROTO_HTTP | CURLPROTO_HTTPS});
#endif
  if (limited != CURLE_OK) throw Error("this libcurl cannot be limited to HTTP and HTTPS");
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, std::max<long>(left.count(), 1));
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "v2xauth/" V2XAUTH_VERSION);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, error.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, receive_body);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply);

  const CURLcode result = curl_easy_perform(curl.get());
  if (result == CURLE_OK) {
    const char* redirect = nullptr;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) reply.redirect = redirect;
    if (reply.status != 200) reply.problem = fmt::format("the server answered with status {}", reply.status);
  } else if (result == CURLE_WRITE_ERROR) {
    reply.problem = fmt::format("the reply is longer than {} MiB", most_bytes >> 20);
  } else if (result == CURLE_OPERATION_TIMEDOUT) {
    reply.problem = "there was no whole reply in time; for a slow link, raise --timeout-ms";
  } else {
    reply.problem = error[0] != 0 ? error.data() : curl_easy_strerror(result);
  }
  return reply;
}

}  // namespace

Download download(const std::string& url, size_t most_bytes, Microseconds timeout) {
  // A registration authority asks for another try with this status.
  constexpr long try_again = 408;
  const SteadyTime deadline = steady_now() + timeout;
  std::string place = url;
  Reply reply = request(place, most_bytes, deadline);
  for (size_t tries = 0; (!reply.redirect.empty() || reply.status == try_again) && tries < limits::redirects;
       ++tries) {
    if (!reply.redirect.empty() && !is_same_server(Url(place), Url(reply.redirect))) {
      reply.problem = fmt::format("it redirects to another server, which no setting or list names: {:.200}",
                                  reply.redirect);
      break;
    }
    if (!reply.redirect.empty()) place = reply.redirect;
    reply = request(place, most_bytes, deadline);
  }
  Download result{without_credentials(url), reply.status, {.problem = reply.problem}};
  if (!result.has_failed())
    result.file = trust::parse_trust_file(result.url, std::move(reply.body), dot2::read_trust_item);
  return result;
}

std::string without_credentials(const std::string& url) {
  Url parts(url);
  if (parts.part(CURLUPART_USER).empty()) return url;
  parts.remove(CURLUPART_USER);
  parts.remove(CURLUPART_PASSWORD);
  return parts.part(CURLUPART_URL);
}

std::string capital_hex(ByteView id) { return fmt::format("{:02X}", fmt::join(id, "")); }

}  // namespace v2xauth::cli
